extension Command {
  static let diagnosis: [Command] = [.devices, .doctor, .selftest]
}
