import TapApplets

/// The reader's side of a tap. One thread uses it at a time, and its calls block.
public protocol CardReader: AnyObject {
  /// Switches the field on and activates the card. Throws ``ReaderError/noCard`` if none comes in time.
  func connect() throws

  /// Sends one frame and gives the card's answer, status included. Throws ``ReaderError/cardLeft`` if none comes.
  func transmit(_ frame: [UInt8]) throws -> [UInt8]

  /// Ends the activation and switches the field off.
  func disconnect()
}

/// A tap that went wrong on the reader's side.
@nonexhaustive public enum ReaderError: Error, Equatable, CustomStringConvertible {
  /// No card is in the field.
  case noCard
  /// The card stopped answering.
  case cardLeft
  /// The card's answer was too short to hold a status, or went on without end.
  case malformedAnswer
  /// The frame is longer than the reader can send.
  case frameTooLong(limit: Int)

  /// The cause, and what to try.
  public var description: String {
    switch self {
    case .noCard: "no card is in the field; hold one to the reader, or check that the emulator is armed"
    case .cardLeft: "the card left the field before it answered; hold it still and tap again"
    case .malformedAnswer: "the card's answer has no status word, or does not end"
    case .frameTooLong(let limit): "the command is longer than the \(limit) bytes that the link carries; chain it"
    }
  }
}

extension CardReader {
  /// Runs `body` between ``connect()`` and ``disconnect()``.
  public func tap<Value>(_ body: (Self) throws -> Value) throws -> Value {
    try connect()
    defer { disconnect() }
    return try body(self)
  }

  /// Sends a command and gives its whole answer: it follows 61xx with GET RESPONSE, and repeats once after 6Cxx.
  public func send(_ command: CommandAPDU) throws -> ResponseAPDU {
    var response = try exchange(command.bytes)
    if response.status.sw1 == 0x6C {
      var corrected = command
      corrected.expectedLength = response.status.announcedLength
      response = try exchange(corrected.bytes)
    }
    while response.status.sw1 == 0x61 {
      let next = try exchange(CommandAPDU(ins: 0xC0, expectedLength: response.status.announcedLength).bytes)
      let makesProgress = !next.data.isEmpty || next.status.sw1 != 0x61
      guard makesProgress, response.data.count <= 1 << 20 else { throw ReaderError.malformedAnswer }
      response.data += next.data
      response.status = next.status
    }
    return response
  }

  /// Sends one frame as it is, and splits the answer into data and status.
  public func exchange(_ frame: [UInt8]) throws -> ResponseAPDU {
    guard let response = ResponseAPDU(bytes: try transmit(frame)) else { throw ReaderError.malformedAnswer }
    return response
  }
}

extension StatusWord {
  fileprivate var announcedLength: Int { sw2 == 0 ? 256 : Int(sw2) }
}
