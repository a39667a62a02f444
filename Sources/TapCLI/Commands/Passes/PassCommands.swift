extension Command {
  static let badge: [Command] = []
}

extension DemoFlow {
  static let passes: [DemoFlow] = []
}
