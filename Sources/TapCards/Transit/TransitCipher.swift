import TapApplets
import TapCrypto

/// The MACs of one session between a transit pass and a reader: AES-CMAC, cut to 8 bytes.
package struct TransitCipher: Sendable {
  /// What a MAC is for. Each has its own prefix, so that one can never stand in for another.
  package enum Purpose {
    case passProof
    case readerProof
    /// An order to a pass that has made `count` transactions.
    case order(count: Int)
    case entry

    fileprivate var prefix: [UInt8] {
      switch self {
      case .passProof: [0x01]
      case .readerProof: [0x02]
      case .order(let count): [0x03] + [UInt8](bigEndian: count, count: 4)
      case .entry: [0x04]
      }
    }
  }

  private let sessionKey: BlockCipher

  /// Derives the session's key from the pass's number and the two challenges, the reader's first.
  package init(key: [UInt8], number: [UInt8], challenges: [UInt8]) throws {
    sessionKey = try .aes(key: BlockCipher.aes(key: key).cmac(number + challenges))
  }

  /// `data`, followed by its MAC.
  package func seal(_ data: [UInt8], as purpose: Purpose) throws -> [UInt8] {
    try data + sessionKey.cmac(purpose.prefix + data).prefix(8)
  }

  /// The data before the MAC, or nil if that is wrong.
  package func open(_ sealed: [UInt8], as purpose: Purpose) throws -> [UInt8]? {
    let data = Array(sealed.dropLast(8))
    return SecureBytes.areEqual(try seal(data, as: purpose), sealed) ? data : nil
  }
}
