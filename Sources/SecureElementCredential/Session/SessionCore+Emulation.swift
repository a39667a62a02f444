import FoundationEssentials
import TapEngine
import TapPlatform

extension SessionCore {
  func emulationTimer() -> SessionTimer {
    let limit = min(policy.emulationTimeout, platform.radio.timeout ?? policy.emulationTimeout)
    return SessionTimer(after: limit, on: platform.clock) { [weak self] isThis in
      let departure = Departure(
        endsPending: false, endsAssertion: true,
        error: Refusal(.presentmentIntentAssertionTimeout, "no reader tapped the card within \(limit.inSeconds)"),
        stopReason: .timeout, timeout: .cardEmulation, event: .cardEmulationTimeout)
      self?.depart(departure) { isThis($0.mode?.timer) }
    }
  }

  func waitForTap(of entry: ModeEntry) async throws {
    do {
      try await entry.tap.value(ifCancelled: .failure(CancellationError())).get()
    } catch let refusal as Refusal where refusal.code == Refusal.withdrawn.code {
      throw Refusal(.acquiredResourceRelinquished, "another call ended the emulation before a reader had tapped")
    }
  }

  /// Turns what the radio publishes into the session's events, for as long as `entry`'s mode lasts.
  func listen(to run: Radio.Run, for entry: ModeEntry) {
    // The device was opened a moment ago, so a field that is there already is still to be reported by the radio.
    events.append(.fieldStateChanged(info: .fieldAbsent))
    run.listener.start { [weak self, bridge = run.bridge] kind in
      guard let self, state.withLock({ $0.mode?.entry === entry }) else { return }
      switch kind {
      case .fieldDetected: events.append(.fieldStateChanged(info: .fieldPresent))
      case .fieldLost: events.append(.fieldStateChanged(info: .fieldAbsent))
      case .connectivity(let aid, let data):
        events.append(.connectivityEvent(.init(instanceApplicationIdentifier: Data(aid.bytes), data: Data(data))))
      case .deactivated(_, let apdus) where apdus > 0: entry.tap.resolve(.success(()))
      case .stopped: platform.worker.enqueue { self.radioStopped(bridge.wait(), during: entry) }
      default: break
      }
    }
  }

  /// Follows a radio that has stopped by itself: it has had its taps, or its device has failed for good.
  private func radioStopped(_ outcome: Bridge.Outcome, during entry: ModeEntry) {
    guard let error = outcome.error else { return depart(Departure(endsPending: false)) { $0.mode?.entry === entry } }
    app.note(error.description)
    depart(.invalidation(.resourceUnavailable)) { $0.mode?.entry === entry }
  }
}
