extension Command {
  static let diagnosis: [Command] = []
}
