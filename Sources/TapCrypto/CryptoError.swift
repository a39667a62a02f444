import CTapCrypto

/// An input of the wrong size or form, or a failure inside libcrypto.
public struct CryptoError: Error, Equatable, CustomStringConvertible {
  /// The cause.
  public let description: String

  init(_ description: String) { self.description = description }

  /// The failure of `action`, with libcrypto's reason. Empties this thread's queue of errors.
  init(couldNot action: String) {
    let reason = ERR_reason_error_string(ERR_peek_error()).map { ": \(String(cString: $0))" }
    ERR_clear_error()
    description = "could not \(action)\(reason ?? "")"
  }
}

/// By default libcrypto frees its tables at exit, under any thread that is still making a key.
private let isInitialized: Bool = OPENSSL_init_crypto(UInt64(OPENSSL_INIT_NO_ATEXIT), nil) == 1

/// Makes a libcrypto call that returns a positive number on success.
func check(_ call: @autoclosure () -> Int32, to action: String) throws(CryptoError) {
  guard isInitialized, call() > 0 else { throw CryptoError(couldNot: action) }
}

/// Makes a libcrypto call that returns null on failure.
func require<Pointer>(_ call: @autoclosure () -> Pointer?, to action: String) throws(CryptoError) -> Pointer {
  guard isInitialized, let pointer = call() else { throw CryptoError(couldNot: action) }
  return pointer
}

/// The size of `bytes` as the `int` that older parts of libcrypto take.
func intCount(of bytes: [UInt8]) throws(CryptoError) -> Int32 {
  guard let count = Int32(exactly: bytes.count) else { throw CryptoError("expected less than 2 GiB of data") }
  return count
}

/// The DER that an `i2d` function writes. `encode` is called twice: for the size, then for the bytes.
func derBytes(
  to action: String, _ encode: (UnsafeMutablePointer<UnsafeMutablePointer<UInt8>?>?) -> Int32
) throws(CryptoError) -> [UInt8] {
  let count = encode(nil)
  try check(count, to: action)
  var bytes = [UInt8](repeating: 0, count: Int(count))
  let written = bytes.withUnsafeMutableBufferPointer { buffer in
    var cursor = buffer.baseAddress
    return encode(&cursor)
  }
  try check(written, to: action)
  return bytes
}
