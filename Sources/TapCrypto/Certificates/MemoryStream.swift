import CTapCrypto

/// Owns a `BIO` over memory.
final class MemoryStream {
  /// Valid while this stream lives.
  let pointer: OpaquePointer

  /// Makes a stream from which a copy of `bytes` can be read.
  init(_ bytes: [UInt8] = []) throws(CryptoError) {
    let count = try intCount(of: bytes)
    pointer = try require(BIO_new(BIO_s_mem()), to: "open a stream")
    // By default an empty stream asks its reader to try again, where we mean the end of the data.
    BIO_ctrl(pointer, BIO_C_SET_BUF_MEM_EOF_RETURN, 0, nil)
    if count > 0 { try check(BIO_write(pointer, bytes, count), to: "fill a stream") }
  }

  deinit { BIO_free(pointer) }

  var isAtEnd: Bool { BIO_ctrl_pending(pointer) == 0 }

  /// The text that `write` puts in a `BIO`.
  static func text(to action: String, _ write: (OpaquePointer) -> Int32) throws(CryptoError) -> String {
    let stream = try MemoryStream()
    defer { withExtendedLifetime(stream) {} }
    try check(write(stream.pointer), to: action)
    var bytes = [UInt8](repeating: 0, count: BIO_ctrl_pending(stream.pointer))
    let count = try intCount(of: bytes)
    try check(BIO_read(stream.pointer, &bytes, count), to: action)
    return String(decoding: bytes, as: UTF8.self)
  }
}
