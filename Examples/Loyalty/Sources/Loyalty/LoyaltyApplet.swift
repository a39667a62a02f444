import TapApplets

/// A card that counts visits, once its holder has agreed.
struct LoyaltyApplet: Applet {
  let aid: AID = "F0 4C 4F 59 41 4C"

  func process(_ command: CommandAPDU, context: AppletContext) -> ResponseAPDU {
    guard command.cla == 0x80 else { return .status(.classNotSupported) }
    guard command.ins == 0x01 else { return .status(.instructionNotSupported) }
    guard context.isUserAuthorized else { return .status(.securityStatusNotSatisfied) }
    context.persistent[integer: "visits"] += 1
    return .success([UInt8](bigEndian: context.persistent[integer: "visits"], count: 2))
  }
}
