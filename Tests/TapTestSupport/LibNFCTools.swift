extension Judge {
  /// Starts one of libnfc's own programs on `device` alone, whatever the machine's configuration names or holds.
  package static func libnfc(_ name: String, _ arguments: [String] = [], on device: String) throws -> Subprocess {
    try Subprocess([program(name)] + arguments, environment: libnfcEnvironment(for: device))
  }

  /// The variables that keep a libnfc program to `device`.
  package static func libnfcEnvironment(for device: String) -> [String: String] {
    ["LIBNFC_DEVICE": device, "LIBNFC_AUTO_SCAN": "false"]
  }

  /// Taps a tag with nfcpy through the PN532 at `port`, once for each step: `read`, or a message to write, in hex.
  package static func nfcpy(port: String, steps: [String]) throws -> Subprocess.Result {
    try Subprocess.run(python("nfcpy_tap.py") + [port] + steps)
  }
}
