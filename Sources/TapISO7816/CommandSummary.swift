/// What a command means, in a few words, as far as ISO 7816-4, EMV and GlobalPlatform name it.
package enum CommandSummary {
  package static func of(_ frame: [UInt8]) -> String {
    guard let command = CommandAPDU(bytes: frame) else { return "malformed frame of \(frame.count) bytes" }
    guard let name = (command.isProprietary ? proprietaryName(of: command) : interindustryNames[command.ins]) else {
      return "class \([command.cla].hex), instruction \([command.ins].hex)"
    }
    let isChained = !command.isProprietary && command.cla & 0x10 != 0
    return [name, detail(of: command), isChained ? "(chained)" : nil].compactMap { $0 }.joined(separator: " ")
  }

  private static func proprietaryName(of command: CommandAPDU) -> String? {
    // Other proprietary classes, such as DESFire's 90, give the same instructions other meanings.
    command.cla & 0xF0 == 0x80 ? proprietaryNames[command.ins] : nil
  }

  private static func detail(of command: CommandAPDU) -> String? {
    switch (command.isProprietary, command.ins) {
    case (false, 0xA4) where command.p1 == 0x04:
      let name = applicationNames.first { command.data.hex.hasPrefix($0.prefix) }?.name
      return command.data.prefix(16).hex + (name.map { " (\($0))" } ?? "")
    case (false, 0xA4): return "file \(command.data.prefix(8).hex)"
    case (false, 0xB0): return "\(command.expectedLength ?? 256) bytes at \(command.p1p2)"
    case (false, 0xD6): return "\(command.data.count) bytes at \(command.p1p2)"
    case (false, 0xB2): return "\(command.p1) of file \(command.p2 >> 3)"
    case (_, 0xCA): return [command.p1, command.p2].hex
    case (true, 0xAE):
      return ["AAC", "TC", "ARQC", "of a reserved type"][Int(command.p1 >> 6)]
        + (command.p1 & 0x10 != 0 ? " with CDA" : "")
    default: return nil
    }
  }

  private static let interindustryNames: [UInt8: String] = [
    0x0E: "ERASE BINARY", 0x20: "VERIFY", 0x21: "VERIFY", 0x22: "MANAGE SECURITY ENVIRONMENT",
    0x24: "CHANGE REFERENCE DATA", 0x26: "DISABLE VERIFICATION", 0x28: "ENABLE VERIFICATION",
    0x2A: "PERFORM SECURITY OPERATION", 0x2C: "RESET RETRY COUNTER", 0x46: "GENERATE KEY PAIR",
    0x47: "GENERATE KEY PAIR", 0x70: "MANAGE CHANNEL", 0x82: "EXTERNAL AUTHENTICATE", 0x84: "GET CHALLENGE",
    0x86: "GENERAL AUTHENTICATE", 0x87: "GENERAL AUTHENTICATE", 0x88: "INTERNAL AUTHENTICATE", 0xA4: "SELECT",
    0xB0: "READ BINARY", 0xB1: "READ BINARY", 0xB2: "READ RECORD", 0xC0: "GET RESPONSE", 0xC2: "ENVELOPE",
    0xCA: "GET DATA", 0xCB: "GET DATA", 0xD0: "WRITE BINARY", 0xD6: "UPDATE BINARY", 0xD7: "UPDATE BINARY",
    0xDA: "PUT DATA", 0xDB: "PUT DATA", 0xDC: "UPDATE RECORD", 0xE2: "APPEND RECORD",
  ]

  private static let proprietaryNames: [UInt8: String] = [
    0x24: "PIN CHANGE", 0x2A: "COMPUTE CRYPTOGRAPHIC CHECKSUM", 0x50: "INITIALIZE UPDATE",
    0x82: "EXTERNAL AUTHENTICATE", 0xA8: "GET PROCESSING OPTIONS", 0xAE: "GENERATE AC", 0xC0: "GET RESPONSE",
    0xCA: "GET DATA", 0xD8: "PUT KEY", 0xE2: "STORE DATA", 0xE4: "DELETE", 0xE6: "INSTALL",
    0xEA: "EXCHANGE RELAY RESISTANCE DATA", 0xF2: "GET STATUS",
  ]

  private static let applicationNames: [(prefix: String, name: String)] = [
    ("D27600008501", "NDEF"), ("325041592E5359532E4444463031", "PPSE"), ("315041592E5359532E4444463031", "PSE"),
    ("A000000308", "PIV"), ("A000000151", "security domain"), ("A0000000031010", "Kernel 3"),
    ("A0000000041010", "Kernel 2"),
  ]
}
