import CTapCrypto

/// AES or triple DES under one key. Nothing is padded: data must be whole blocks.
///
///     let cipher = try BlockCipher.aes(key: key)
///     let answer = try cipher.encrypt(challenge, mode: .cbc(iv: iv))
///     let tag = try cipher.cmac(answer)
public struct BlockCipher: Sendable, CustomStringConvertible {
  /// How blocks are joined.
  @nonexhaustive public enum Mode: Hashable, Sendable {
    /// Each block alone.
    case ecb
    /// Chained, from an initial vector of one block.
    case cbc(iv: [UInt8])
  }

  /// The size of a block in bytes: 16 for AES, 8 for triple DES.
  public let blockSize: Int
  /// libcrypto's name of the cipher, without a mode.
  private let family: String
  private let key: [UInt8]

  /// AES with a key of 16, 24 or 32 bytes.
  public static func aes(key: [UInt8]) throws(CryptoError) -> BlockCipher {
    guard [16, 24, 32].contains(key.count) else {
      throw CryptoError("expected an AES key of 16, 24 or 32 bytes, found \(key.count)")
    }
    return BlockCipher(blockSize: 16, family: "AES-\(key.count * 8)", key: key)
  }

  /// Triple DES with two keys (16 bytes) or three (24 bytes). Parity bits are ignored.
  public static func tripleDES(key: [UInt8]) throws(CryptoError) -> BlockCipher {
    guard [16, 24].contains(key.count) else {
      throw CryptoError("expected a triple DES key of 16 or 24 bytes, found \(key.count)")
    }
    return BlockCipher(blockSize: 8, family: "DES-EDE3", key: key.count == 16 ? key + key.prefix(8) : key)
  }

  /// The cipher's name. The key is left out.
  public var description: String { family }

  /// Encrypts whole blocks.
  public func encrypt(_ plaintext: [UInt8], mode: Mode) throws(CryptoError) -> [UInt8] {
    try run(plaintext, mode: mode, encrypting: true)
  }

  /// Decrypts whole blocks.
  public func decrypt(_ ciphertext: [UInt8], mode: Mode) throws(CryptoError) -> [UInt8] {
    try run(ciphertext, mode: mode, encrypting: false)
  }

  /// The CMAC of a message of any length (NIST SP 800-38B), one block long.
  public func cmac(_ message: [UInt8]) throws(CryptoError) -> [UInt8] {
    var tag = [UInt8](repeating: 0, count: blockSize)
    _ = try require(
      EVP_Q_mac(nil, "CMAC", nil, "\(family)-CBC", nil, key, key.count, message, message.count, &tag, blockSize, nil),
      to: "compute a CMAC")
    return tag
  }

  /// The retail MAC (ISO 9797-1, algorithm 3) of one or more whole blocks, under a triple DES key.
  public func retailMAC(_ blocks: [UInt8]) throws(CryptoError) -> [UInt8] {
    guard blockSize == 8 else { throw CryptoError("the retail MAC needs triple DES, not \(family)") }
    guard !blocks.isEmpty else { throw CryptoError("expected at least one block for a retail MAC") }
    try requireWholeBlocks(blocks)
    // Triple DES with one key thrice is single DES, which libcrypto offers only in its legacy provider.
    let single = try Self.tripleDES(key: Array(key.prefix(8) + key.prefix(8)))
    let zeros = [UInt8](repeating: 0, count: 8)
    let chain = try zeros + single.encrypt(blocks.dropLast(8), mode: .cbc(iv: zeros))
    return try encrypt(blocks.suffix(8), mode: .cbc(iv: chain.suffix(8)))
  }

  private func requireWholeBlocks(_ data: [UInt8]) throws(CryptoError) {
    guard data.count.isMultiple(of: blockSize) else {
      throw CryptoError("expected whole blocks of \(blockSize) bytes, found \(data.count) bytes")
    }
  }

  private func run(_ input: [UInt8], mode: Mode, encrypting: Bool) throws(CryptoError) -> [UInt8] {
    try requireWholeBlocks(input)
    let (name, iv): (String, [UInt8]?) =
      switch mode {
      case .ecb: ("\(family)-ECB", nil)
      case .cbc(let iv): ("\(family)-CBC", iv)
      }
    if let iv, iv.count != blockSize {
      throw CryptoError("expected an initial vector of \(blockSize) bytes, found \(iv.count)")
    }
    let size = try intCount(of: input)
    let action = "run \(name)"
    let cipher = try require(EVP_CIPHER_fetch(nil, name, nil), to: action)
    defer { EVP_CIPHER_free(cipher) }
    let context = try require(EVP_CIPHER_CTX_new(), to: action)
    defer { EVP_CIPHER_CTX_free(context) }
    try check(EVP_CipherInit_ex2(context, cipher, key, iv, encrypting ? 1 : 0, nil), to: action)
    try check(EVP_CIPHER_CTX_set_padding(context, 0), to: action)
    var output = [UInt8](repeating: 0, count: input.count + blockSize)
    var count: Int32 = 0
    try check(EVP_CipherUpdate(context, &output, &count, input, size), to: action)
    return Array(output.prefix(Int(count)))
  }
}
