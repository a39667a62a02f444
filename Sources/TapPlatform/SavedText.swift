/// Text as editors and shells save it.
package enum SavedText {
  /// Bytes that are not text, and the first place that shows it.
  package struct Mistake: Error, Equatable, CustomStringConvertible {
    package let line: Int
    package let column: Int
    package let reason: String

    package var description: String { "\(reason) at line \(line), column \(column)" }
  }

  /// Decodes UTF-8, UTF-16 or UTF-32, with or without a byte order mark, or else Windows-1252.
  ///
  /// Every line ends in LF afterwards. Marks at the start of a line, which `cat` leaves, and DOS's end mark are gone.
  package static func decode(_ bytes: [UInt8]) throws(Mistake) -> String {
    var text = Builder()
    let (width, isBigEndian) = layout(of: bytes)
    let units = stride(from: 0, through: bytes.count - width, by: width).lazy.map { start in
      (0..<width).reduce(UInt32(0)) { $0 << 8 | UInt32(bytes[start + (isBigEndian ? $1 : width - 1 - $1)]) }
    }
    switch width {
    case 4: try text.append(units, in: UTF32.self)
    case 2: try text.append(units.map { UInt16($0) }, in: UTF16.self)
    case _ where isWindows1252(bytes): try text.append(bytes.lazy.map(fromWindows1252), in: UTF16.self)
    default: try text.append(bytes, in: UTF8.self)
    }
    // A Unix tool that touched a UTF-16 file leaves one byte of line feed behind.
    guard bytes.suffix(bytes.count % width).allSatisfy({ $0 == 0x0A }) else {
      throw text.mistake("expected UTF-\(8 * width), found half a character; the file may be cut short")
    }
    while text.utf8.last == 0x1A { text.utf8.removeLast() }
    return String(decoding: text.utf8, as: UTF8.self)
  }

  /// Without a mark, the zeros of the first character tell, since our files all start with ASCII.
  private static func layout(of bytes: [UInt8]) -> (width: Int, isBigEndian: Bool) {
    let start = Array(bytes.prefix(4))
    if start.count == 4, start[2...] == [0, 0], start[1] == 0 || start[..<2] == [0xFF, 0xFE] { return (4, false) }
    if start.count == 4, start[..<2] == [0, 0] { return (4, true) }
    guard start.count >= 2 else { return (1, false) }
    if start[..<2] == [0xFF, 0xFE] || start[1] == 0 { return (2, false) }
    return start[..<2] == [0xFE, 0xFF] || start[0] == 0 ? (2, true) : (1, false)
  }

  /// A file with any character in UTF-8's long forms is UTF-8, and is damaged if the rest is not.
  private static func isWindows1252(_ bytes: [UInt8]) -> Bool {
    String(validating: bytes, as: UTF8.self) == nil
      && String(decoding: bytes, as: UTF8.self).unicodeScalars.allSatisfy { $0.isASCII || $0 == "\u{FFFD}" }
  }

  private static func fromWindows1252(_ byte: UInt8) -> UInt16 {
    (0x80...0x9F).contains(byte) ? windowsExtras[Int(byte) - 0x80] : UInt16(byte)
  }

  private static let windowsExtras: [UInt16] = Array("€\u{81}‚ƒ„…†‡ˆ‰Š‹Œ\u{8D}Ž\u{8F}\u{90}‘’“”•–—˜™š›œ\u{9D}žŸ".utf16)

  private struct Builder {
    var utf8: [UInt8] = []
    private var line: Int = 1
    private var column: Int = 1
    /// The carriage returns just passed. A file converted twice has two before each line feed.
    private var returns: Int = 0

    mutating func append<Codec: UnicodeCodec>(_ units: some Sequence<Codec.CodeUnit>, in _: Codec.Type) throws(Mistake)
    {
      var (codec, iterator) = (Codec(), units.makeIterator())
      while true {
        switch codec.decode(&iterator) {
        case .emptyInput: return endLines(returns)
        case .scalarValue(let scalar): try append(scalar)
        case .error:
          endLines(returns)
          throw mistake("expected text, found bytes that are no \(Codec.self) character; save the file as UTF-8")
        }
      }
    }

    func mistake(_ reason: String) -> Mistake { Mistake(line: line, column: column, reason: reason) }

    private mutating func append(_ scalar: Unicode.Scalar) throws(Mistake) {
      if scalar == "\r" { return returns += 1 }
      if scalar == "\n" { return endLines(1) }
      if returns > 0 { endLines(returns) }
      if scalar == "\0" { throw mistake("expected text, found a zero byte; this looks like a binary file") }
      if scalar == "\u{FEFF}", column == 1 { return }
      UTF8.encode(scalar) { utf8.append($0) }
      column += 1
    }

    private mutating func endLines(_ count: Int) {
      guard count > 0 else { return }
      utf8 += repeatElement(0x0A, count: count)
      (line, column, returns) = (line + count, 1, 0)
    }
  }
}
