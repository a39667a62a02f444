import SecureElementCredential
import TapEngine
import TapPlatform

extension Command {
  static let credentialPresent: Command = Command(
    name: "credential present", summary: "Authorize a stored credential, then emulate it under a session's rules",
    operands: [Operand(name: "NAME")],
    details: """
      The card sees that the user has authorized it, and the emulation ends after 60 s at the latest. For no prompt and
      no time limit, use 'tapbridge emulate --credential NAME'.
      """,
    options: [.yes] + RadioOptions.options + [.app],
    examples: [
      "tapbridge credential present 'Door 12' --taps 1", "tapbridge credential present Visa --yes --device virtual",
    ]
  ) { arguments in
    let radio = try RadioOptions(arguments)
    let credential = try CredentialHost(app: arguments.app).runSession {
      try await $0.credential(named: arguments.operands[0])
    }
    let output = try EventOutput(arguments)
    let host = CredentialHost(device: try radio.makeDevice(output: output), app: arguments.app, emulation: radio.bridge)
    if let timeout = radio.bridge.timeout, timeout > SessionPolicy.standard.emulationTimeout {
      Console.diagnose("a session's emulation ends after 60 s; for longer, use 'tapbridge emulate --credential NAME'")
    }
    let scene: any PresentationScene = arguments.has(.yes) ? ScriptedScene(.approve) : TerminalScene()
    let outcome = try host.runCommand {
      try output.following(host.events) { try host.present(credential, over: scene) }
    }
    guard let outcome else { return }
    if let error = outcome.error { throw error }
    try radio.check(outcome.reason, taps: outcome.taps)
  }
}

extension CredentialHost {
  /// Blocks until the emulation has ended. Gives nil when a signal came before it began.
  fileprivate func present(_ credential: Credential, over scene: any PresentationScene) throws -> Bridge.Outcome? {
    let session = try runBlocking(startSession)
    return try StopRequests.whileHandling(session.stop) {
      do {
        return try runBlocking { try await session.present(credential, over: scene) }?.wait()
      } catch CredentialSession.ErrorCode.sessionInvalidated where StopRequests.isRequested {
        return nil
      }
    }
  }
}

extension Option {
  fileprivate static let yes: Option = Option("--yes", help: "Authorize without the prompt")
}
