@_exported import TapCards
import TapEngine

extension CardReader {
  /// Reads the message of the activated Type 4 tag. The bytes are as the tag holds them, valid NDEF or not.
  public func readNDEF() throws -> [UInt8] {
    let tag = try Type4Tag(self)
    let length = try tag.read(0..<2).bigEndianValue
    guard length <= tag.capacity else {
      throw NDEFError("the tag claims \(length) bytes, but its file holds \(tag.capacity)")
    }
    return try tag.read(2..<2 + length)
  }

  /// Replaces the message of the activated Type 4 tag.
  public func writeNDEF(_ message: [UInt8]) throws {
    let tag = try Type4Tag(self)
    guard tag.isWritable else { throw NDEFError("the tag is read-only") }
    guard message.count <= tag.capacity else {
      throw NDEFError("the message has \(message.count) bytes, but the tag holds \(tag.capacity); shorten it")
    }
    // The length goes last, so that a tag which leaves halfway is blank and not garbled.
    try tag.write([0, 0] + message)
    try tag.write([UInt8](bigEndian: message.count, count: 2))
  }
}

/// A tag whose NDEF file has been selected, after the NFC Forum's detection procedure.
private struct Type4Tag {
  let capacity: Int
  let isWritable: Bool
  private let reader: any CardReader
  private let largestRead: Int
  private let largestWrite: Int

  init(_ reader: any CardReader) throws {
    self.reader = reader
    let status = try reader.send(.select(NDEFApplet.aid)).status
    guard status == .success else {
      throw NDEFError("the card is no Type 4 tag: it answered \(status) to the NDEF application")
    }
    try Self.require(CommandAPDU(ins: 0xA4, p2: 0x0C, data: [0xE1, 0x03]), of: reader)
    let container = try Self.require(CommandAPDU(ins: 0xB0, expectedLength: 15), of: reader)
    guard container.count == 15, container[7] == 0x04 else {
      throw NDEFError("the capability container \(container.prefix(15).hex) names no NDEF file of mapping version 2")
    }
    // Short commands reach every card, and 248 bytes of data pass every reader that libnfc drives.
    largestRead = max(1, min(container[3...4].bigEndianValue, 248))
    largestWrite = max(1, min(container[5...6].bigEndianValue, 245))
    capacity = max(0, min(container[11...12].bigEndianValue, 0x8000) - 2)
    isWritable = container[14] == 0
    try Self.require(CommandAPDU(ins: 0xA4, p2: 0x0C, data: Array(container[9...10])), of: reader)
  }

  func read(_ range: Range<Int>) throws -> [UInt8] {
    var bytes: [UInt8] = []
    while bytes.count < range.count {
      var command = Self.command(0xB0, at: range.lowerBound + bytes.count)
      command.expectedLength = min(largestRead, range.count - bytes.count)
      let piece = try Self.require(command, of: reader)
      guard !piece.isEmpty else { throw NDEFError("the tag gave no data for \(CommandSummary.of(command.bytes))") }
      bytes += piece
    }
    return Array(bytes.prefix(range.count))
  }

  func write(_ bytes: [UInt8]) throws {
    for offset in stride(from: 0, to: bytes.count, by: largestWrite) {
      var command = Self.command(0xD6, at: offset)
      command.data = Array(bytes[offset...].prefix(largestWrite))
      try Self.require(command, of: reader)
    }
  }

  private static func command(_ ins: UInt8, at offset: Int) -> CommandAPDU {
    CommandAPDU(ins: ins, p1: UInt8(offset >> 8), p2: UInt8(offset & 0xFF))
  }

  @discardableResult
  private static func require(_ command: CommandAPDU, of reader: any CardReader) throws -> [UInt8] {
    let response = try reader.send(command)
    guard response.status == .success else {
      throw NDEFError(
        "the tag answered \(response.status) (\(response.status.meaning)) to \(CommandSummary.of(command.bytes))")
    }
    return response.data
  }
}
