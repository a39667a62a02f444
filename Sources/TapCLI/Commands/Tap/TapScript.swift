extension Command {
  static let scripts: [Command] = []
}
