import FoundationEssentials
import TapEngine
import TapPlatform

extension SessionCore {
  /// Enters wired mode or emulation, after asking the user through `scene` if there is one.
  ///
  /// - Returns: The bridge of an emulation.
  @discardableResult
  func enter(_ goal: ModeEntry.Goal, over scene: (any PresentationScene)?) async throws -> Bridge? {
    let entry = try begin(goal, isTransaction: scene != nil)
    do {
      try Task.checkCancellation()
      if scene != nil { try claimRightToPresent(for: entry) }
      let credential = try await platform.worker.run { try self.load(for: entry) }
      if let scene { try await authorize(entry, of: credential, over: scene) }
      try Task.checkCancellation()
      let bridge = try await platform.worker.run { try self.activate(entry, as: credential) }
      try Task.checkCancellation()
      if policy.waitsForTap, bridge != nil { try await waitForTap(of: entry) }
      return bridge
    } catch {
      let endsMode = error is CancellationError || Refusal(error).endsMode
      depart(Departure(endsMode: endsMode)) { $0.pending === entry }
      depart(Departure(endsPending: false)) { $0.mode?.entry === entry }
      // A departure that came before the claim could not release it.
      platform.arbiter.release(entry.ticket)
      await settle()
      throw error
    }
  }

  private func begin(_ goal: ModeEntry.Goal, isTransaction: Bool) throws -> ModeEntry {
    try state.withLock { try $0.requireValid() }
    if isTransaction { try app.requireForeground() }
    return try state.withLock { state in
      try state.requireValid()
      guard state.pending == nil else {
        throw Refusal(.invalidSessionState, "another call is entering a mode; wait for it, or cancel it")
      }
      let credential =
        switch goal {
        case .maintenance(let credential), .wiredTransaction(let credential, _), .emulation(let credential): credential
        case .emulationOfCurrent: try state.requireMode(.wired).credential
        }
      let entry = ModeEntry(goal, credential: credential.identifier)
      state.pending = entry
      return entry
    }
  }

  private func claimRightToPresent(for entry: ModeEntry) throws {
    try platform.arbiter.claim(entry.ticket, for: app.identifier)
    guard let assertion = state.withLock({ $0.assertion }), platform.arbiter.holds(assertion) else { return }
    platform.bus.publish(
      .warning(message: "a transaction takes its own presentment assertion; relinquish the app's assertion first"))
  }

  /// On the worker: checks the app's right to the credential, and makes it live.
  private func load(for entry: ModeEntry) throws -> Credential {
    try state.withLock { try $0.requirePending(entry) }
    let record = try app.record(of: entry.credential)
    if case .maintenance = entry.goal { try app.requireOwnership(of: record) }
    let instances = try record.installedInstances()
    if case .wiredTransaction(_, let wanted) = entry.goal, !instances.contains(where: { Data($0.bytes) == wanted }) {
      throw Refusal(
        .instanceDoesNotExist,
        "\(record.name.inQuotes) has no instance \(wanted.prefix(32).hex); "
          + "it has \(instances.map(\.description).joined(separator: ", "))")
    }
    try cards.withLock { cards in
      if cards[record.identifier] == nil { cards[record.identifier] = try LiveCredential(record, on: platform) }
    }
    return try app.snapshot(of: record)
  }

  private func authorize(_ entry: ModeEntry, of credential: Credential, over scene: any PresentationScene) async throws
  {
    try state.withLock { try $0.requirePending(entry) }
    let timer = policy.authorizationTimeout.map { limit in
      platform.clock.schedule(after: limit) { [self] in
        let refusal = Refusal(.userAuthorizationTimedOut, "the prompt went unanswered for \(limit.inSeconds)")
        depart(Departure(endsMode: false, error: refusal)) { $0.pending === entry }
      }
    }
    let request = AuthorizationRequest(credential: credential, interface: entry.interface, app: app.identifier)
    let prompt = Task { entry.verdict.resolve(await Self.answer(to: request, from: scene)) }
    defer {
      timer?.cancel()
      prompt.cancel()
    }
    try await entry.verdict.value(ifCancelled: .failure(CancellationError())).get()
  }

  private static func answer(to request: AuthorizationRequest, from scene: any PresentationScene) async
    -> Result<Void, any Error>
  {
    do {
      if try await scene.authorize(request) { return .success(()) }
      return .failure(Refusal(.userCanceledAuthorization, "the user did not authorize the transaction"))
    } catch {
      return .failure(Refusal(error as? CredentialSession.ErrorCode ?? .invalidView, "the scene failed: \(error)"))
    }
  }

  /// On the worker: hands the card to the app or to the radio, in place of the mode before.
  private func activate(_ entry: ModeEntry, as credential: Credential) throws -> Bridge? {
    let (old, hadRadio) = try state.withLock { state in
      try state.requirePending(entry)
      return (state.mode?.entry, state.mode?.bridge != nil)
    }
    guard let card = cards.withLock({ $0[entry.credential] }) else { throw Refusal.withdrawn }
    // The card's last run may still be closing, and its thread has the runtime until then.
    if hadRadio || platform.radio.serves(card) { platform.radio.clear() }
    defer { platform.radio.standBy() }
    card.open(for: entry, by: app.identifier)

    var run: Radio.Run?
    do {
      if entry.interface == .contactless { run = try platform.radio.present(card) }
      try state.withLock { state in
        try state.requirePending(entry)
        let timer = run == nil ? wiredIdleTimer() : emulationTimer()
        state.pending = nil
        state.mode = SessionState.Mode(entry: entry, credential: credential, bridge: run?.bridge, timer: timer)
      }
    } catch {
      run?.bridge.stop(reason: state.withLock { $0.stopReason })
      if run != nil { platform.radio.clear() }
      // The old mode has lost its card, whatever the error.
      depart(Departure(endsPending: false)) { $0.mode?.entry === old }
      throw error
    }
    if let old {
      platform.arbiter.release(old.ticket)
      old.interrupt(with: Refusal.withdrawn)
    }
    releaseIdleCards()
    if let run { listen(to: run, for: entry) }
    return run?.bridge
  }
}
