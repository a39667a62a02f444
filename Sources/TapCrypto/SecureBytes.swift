import CTapCrypto

/// Making and comparing secrets.
public enum SecureBytes {
  /// `count` unpredictable bytes, at most 1 MiB.
  public static func random(count: Int) throws(CryptoError) -> [UInt8] {
    guard (0...1 << 20).contains(count) else { throw CryptoError("expected 0 to 1 MiB of random bytes, not \(count)") }
    var bytes = [UInt8](repeating: 0, count: count)
    try check(RAND_bytes(&bytes, Int32(count)), to: "draw random bytes")
    return bytes
  }

  /// Whether two secrets are the same, in a time that depends on their lengths alone.
  public static func areEqual(_ first: [UInt8], _ second: [UInt8]) -> Bool {
    first.count == second.count && CRYPTO_memcmp(first, second, first.count) == 0
  }
}
