import FoundationEssentials
import TapEngine
import TapPlatform

/// The rules behind a ``CredentialSession``. Any thread may use it.
///
/// Its state is behind a lock and not in the actor, so that a timer or a `deinit` takes effect before it returns.
/// Nothing is called with that lock held but the clock. All that blocks runs on the host's worker.
final class SessionCore: Sendable {
  /// What a departure ends.
  struct Departure {
    var endsMode: Bool = true
    var endsPending: Bool = true
    var endsAssertion: Bool = false
    var endsSession: Bool = false
    /// What a call that is still waiting throws.
    var error: any Error = Refusal.withdrawn
    var stopReason: Event.StopReason = .requested
    var timeout: Event.TimeoutKind?
    var event: CredentialSession.Event?

    static func invalidation(_ reason: CredentialSession.ErrorCode, timeout: Event.TimeoutKind? = nil) -> Departure {
      Departure(
        endsAssertion: true, endsSession: true, error: Refusal.sessionIsOver, timeout: timeout,
        event: .sessionInvalidated(reason: reason))
    }
  }

  let app: HostedApp
  let state: Monitor<SessionState>
  let events: EventLog = EventLog()
  /// The credentials that this session has live. Only the worker uses them.
  let cards: Monitor<[UUID: LiveCredential]> = Monitor([:])

  init(app: HostedApp, isValid: Bool = true) {
    self.app = app
    state = Monitor(SessionState(isValid: isValid))
    if !isValid { events.append(.sessionInvalidated(reason: .sessionInvalidated)) }
  }

  var platform: Platform { app.platform }
  var policy: SessionPolicy { platform.policy }

  /// Runs one of the API's calls, after the effects of all that came before it.
  func call<Value: Sendable>(_ body: @Sendable (SessionCore) async throws -> Value) async throws -> Value {
    await settle()
    return try await app.explainingFailure { try await body(self) }
  }

  /// Waits until the device is disarmed and the credentials are let go, as far as the state says so.
  func settle() async {
    // An applet that never answers must not keep the app from seeing that its session is over.
    await state.withLock { $0.commandsInFlight == 0 ? $0.tidied : nil }?.value
  }

  func invalidate() { depart(.invalidation(.sessionInvalidated)) { _ in true } }

  /// Ends the mode, which must be that of `interface` unless this is nil.
  func returnToManagement(from interface: CardInterface?) async throws {
    try depart(Departure()) { state in
      if let interface { try state.requireMode(interface) } else { try state.requireValid() }
      return true
    }
    await settle()
  }

  /// The one way out of a mode, a pending entry or the session. It does nothing unless `condition` holds.
  func depart(_ departure: Departure, if condition: (SessionState) throws -> Bool) rethrows {
    // What a reader did until now still belongs to the mode.
    platform.radio.catchUp()
    let before: SessionState? = try state.withLock { state in
      guard try condition(state), state.isValid else { return nil }
      let before = state
      if departure.endsMode { state.mode = nil }
      if departure.endsPending { state.pending = nil }
      if departure.endsSession { (state.isValid, state.backgroundTimer) = (false, nil) }
      if state.untidyDepartures == 0 { state.tidied = Latch() }
      state.untidyDepartures += 1
      state.stopReason = departure.stopReason
      return before
    }
    guard let before else { return }

    let mode = departure.endsMode ? before.mode : nil
    let entries = [mode?.entry, departure.endsPending ? before.pending : nil].compactMap { $0 }
    if let timeout = departure.timeout { platform.bus.publish(.timeout(timeout)) }
    mode?.bridge?.stop(reason: departure.stopReason)
    for entry in entries { platform.arbiter.release(entry.ticket) }
    if departure.endsAssertion, let assertion = before.assertion { platform.arbiter.release(assertion) }
    platform.worker.enqueue { [self] in
      if let bridge = mode?.bridge { platform.radio.end(bridge) }
      releaseIdleCards()
      state.withLock { state in
        state.untidyDepartures -= 1
        return state.untidyDepartures == 0 ? state.tidied : nil
      }?.resolve(())
    }
    if let event = departure.event { events.append(event) }
    for entry in entries { entry.interrupt(with: departure.error) }
  }

  /// On the worker: lets go of each credential that is neither current nor about to be.
  func releaseIdleCards() {
    let wanted = state.withLock { [$0.mode?.entry.credential, $0.pending?.credential] }
    cards.withLock { cards in
      for identifier in cards.keys where !wanted.contains(identifier) && !platform.radio.serves(cards[identifier]) {
        cards.removeValue(forKey: identifier)?.release()
      }
    }
  }

  func acquireAssertion() throws -> Arbiter.Ticket {
    try state.withLock { try $0.requireValid() }
    try app.requireForeground()
    let ticket = try platform.arbiter.acquire(for: app.identifier) { [events, bus = platform.bus] in
      bus.publish(.timeout(.assertion))
      events.append(.presentmentIntentAssertionTimeout)
    }
    do {
      try state.withLock { state in
        try state.requireValid()
        state.assertion = ticket
      }
    } catch {
      platform.arbiter.release(ticket)
      throw error
    }
    return ticket
  }
}

extension SessionCore {
  /// Starts or stops the time that the session has left in the background.
  func appMoved(toForeground isInForeground: Bool) {
    state.withLock { state in
      if isInForeground {
        state.backgroundTimer = nil
      } else if state.isValid, state.backgroundTimer == nil {
        let delay = max(policy.backgroundDelay, state.commandsInFlight > 0 ? policy.backgroundGrace : .zero)
        state.backgroundTimer = backgroundTimer(after: delay, graceLeft: policy.backgroundGrace - delay)
      }
    }
  }

  private func backgroundTimer(after delay: Duration, graceLeft: Duration) -> SessionTimer {
    SessionTimer(after: delay, on: platform.clock) { [weak self] isThis in
      guard let self else { return }
      state.withLock { state in
        guard isThis(state.backgroundTimer), state.commandsInFlight > 0, graceLeft > .zero else { return }
        state.backgroundTimer = backgroundTimer(after: graceLeft, graceLeft: .zero)
      }
      depart(.invalidation(.clientNotInForeground)) { isThis($0.backgroundTimer) }
    }
  }
}
