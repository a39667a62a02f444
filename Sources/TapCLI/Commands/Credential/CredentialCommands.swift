import TapEngine

extension Command {
  static let credentials: [Command] = []
}

/// Runs `body` with the stored credential `name`, which is live in this process alone for that time.
func withStoredCard(named name: String, _ body: (AppletRuntime) throws -> Void) throws {
  throw CommandFailure(.failure, "there is no credential named '\(name)'")
}
