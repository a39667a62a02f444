import TapApplets

/// The GlobalPlatform security domain of a stored credential. Its owner opens an SCP03 channel to it in wired mode,
/// to replace its keys and to hand data to the applets beside it.
public struct SecurityDomain: Applet {
  /// A000000151000000, GlobalPlatform's default for the issuer security domain.
  public static var aid: AID { "A000000151000000" }

  /// Makes a security domain, which is installed with key version 0x30 and GlobalPlatform's test keys.
  public init() {}

  /// The same as the static ``aid-swift.type.property``.
  public var aid: AID { Self.aid }

  /// "security-domain".
  public var name: String { "security-domain" }

  /// Wired mode only: no reader finds it.
  public var interfaces: Set<CardInterface> { [.wired] }

  /// Stores the test keys.
  public func install(context: AppletContext) { context.persistent.store(.test) }

  /// Answers GET DATA for the key information.
  public func process(_ command: CommandAPDU, context: AppletContext) throws -> ResponseAPDU {
    guard command.ins == 0xCA else { return .status(.instructionNotSupported) }
    return command.p1p2 == 0xE0
      ? .success(KeySets(context.persistent).information.bytes) : .status(.referencedDataNotFound)
  }
}

extension SecurityDomain {
  /// The key information template (tag E0) as GET DATA gives it, or nil if the card has no security domain.
  package static func keyInformation(in image: CardImage) -> [UInt8]? {
    image[aid].map { KeySets($0).information.bytes }
  }

  /// The sequence counter of the default key set, or nil if the card has no security domain.
  package static func sequenceCounter(in image: CardImage) -> Int? {
    guard let sets = image[aid].map(KeySets.init), let version = sets.versions.first else { return nil }
    return sets.sequenceCounter(of: version)
  }
}
