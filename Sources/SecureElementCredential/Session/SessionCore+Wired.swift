import TapEngine
import TapPlatform

extension SessionCore {
  func transceive(_ frame: [UInt8]) async throws -> [UInt8] {
    let entry = try state.withLock { state in
      let entry = try state.requireMode(.wired).entry
      state.commandsInFlight += 1
      state.mode?.timer = nil
      return entry
    }
    let result: Result<[UInt8], any Error>
    do {
      result = .success(try await platform.worker.run { try self.answer(frame, during: entry) })
    } catch {
      result = .failure(error)
    }
    state.withLock { state in
      state.commandsInFlight -= 1
      if state.commandsInFlight == 0, state.mode?.entry.interface == .wired { state.mode?.timer = wiredIdleTimer() }
    }
    await settle()
    return try result.get()
  }

  func wiredIdleTimer() -> SessionTimer? {
    policy.wiredIdleTimeout.map { limit in
      SessionTimer(after: limit, on: platform.clock) { [weak self] isThis in
        self?.depart(.invalidation(.sessionInvalidated, timeout: .wiredIdle)) { isThis($0.mode?.timer) }
      }
    }
  }

  /// On the worker.
  private func answer(_ frame: [UInt8], during entry: ModeEntry) throws -> [UInt8] {
    let isCurrent = try state.withLock { state in
      try state.requireValid()
      return state.mode?.entry === entry
    }
    guard isCurrent, let card = cards.withLock({ $0[entry.credential] }) else {
      throw Refusal(.invalidSessionState, "another call ended wired mode before the command was sent")
    }
    guard !frame.isEmpty else { throw Refusal(.invalidInput, "the command is empty") }
    if frame.count >= 4, frame[0] < 0x80, frame[1] == 0x70 {
      throw Refusal(.commandNotSupported, "wired mode has one logical channel, so MANAGE CHANNEL is refused")
    }
    if let answer = card.answer(frame) { return answer }
    depart(Departure()) { $0.mode?.entry === entry }
    throw Refusal(.acquiredResourceRelinquished, "the applet left instead of answering, which ends wired mode")
  }
}
