import CTapCrypto

/// A hash function.
@nonexhaustive public enum Digest: Hashable, Sendable {
  /// SHA-1, 20 bytes. It is broken for collisions, and here because EMV needs it.
  case sha1
  /// SHA-256, 32 bytes.
  case sha256

  /// The hash of `message`.
  public func hash(_ message: [UInt8]) throws(CryptoError) -> [UInt8] {
    var hash = [UInt8](repeating: 0, count: Int(EVP_MAX_MD_SIZE))
    var count: UInt32 = 0
    try check(EVP_Digest(message, message.count, &hash, &count, algorithm, nil), to: "compute a hash")
    return Array(hash.prefix(Int(count)))
  }

  /// The `EVP_MD`.
  var algorithm: OpaquePointer? {
    switch self {
    case .sha1: EVP_sha1()
    case .sha256: EVP_sha256()
    }
  }
}
