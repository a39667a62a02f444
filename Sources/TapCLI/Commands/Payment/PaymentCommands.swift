extension Command {
  static let payment: [Command] = []
}

extension DemoFlow {
  static let payment: [DemoFlow] = []
}

/// The name of a tag in the `--verbose` tree.
func tagName(_ tag: UInt32) -> String? { nil }
