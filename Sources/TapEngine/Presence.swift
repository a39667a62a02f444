import TapPlatform

/// Keeps the field and activation events in pairs. Any thread may use it.
package final class Presence: Sendable {
  private struct State {
    var hasField: Bool = false
    var activations: Int = 0
    var isActivated: Bool = false
  }

  /// How long a field may bring no activation before it is taken to be gone. No chip reports that while it is armed.
  package static var silence: Duration { .seconds(1) }

  private let bus: EventBus
  private let state: Monitor<State>
  private let silentField: Watchdog

  package init(bus: EventBus) {
    let state = Monitor(State())
    (self.bus, self.state) = (bus, state)
    silentField = Watchdog(limit: Self.silence, clock: bus.clock) {
      Self.loseField(in: state, bus: bus, inferred: true)
    }
  }

  package func activate() {
    silentField.stop(at: bus.clock.now)
    state.withLock { state in
      if !state.hasField { bus.publish(.fieldDetected) }
      state.activations += 1
      (state.hasField, state.isActivated) = (true, true)
      bus.publish(.activated(activation: state.activations))
    }
  }

  /// Ends the activation, if there is one, and the field too where `reason` says that it is gone.
  package func deactivate(_ reason: Event.DeactivationReason, apdus: Int) {
    // The timer starts first, so that whoever sees the event can count on it.
    let mayKeepField = [.released, .deselected, .rfError, .left].contains(reason)
    if mayKeepField { silentField.start(at: bus.clock.now) } else { silentField.stop() }
    state.withLock { state in
      if state.isActivated { bus.publish(.deactivated(reason: reason, apdus: apdus)) }
      state.isActivated = false
    }
    if !mayKeepField { Self.loseField(in: state, bus: bus, inferred: reason != .fieldLost) }
  }

  private static func loseField(in state: Monitor<State>, bus: EventBus, inferred: Bool) {
    state.withLock { state in
      guard state.hasField, !state.isActivated else { return }
      state.hasField = false
      bus.publish(.fieldLost(inferred: inferred))
    }
  }
}
