import TapApplets

/// What a contactless PC/SC reader says of its card by itself (PC/SC part 3). vpcd leaves that to the card.
extension CardIdentity {
  /// T0 counts the historical bytes in four bits.
  static var mostHistoricalBytesInATR: Int { 15 }

  /// The ATR of an ISO 14443-4 card (3.1.3.2.3.1).
  var atr: [UInt8] {
    let historical = historicalBytes.prefix(Self.mostHistoricalBytesInATR)
    let checked: [UInt8] = [0x80 | UInt8(historical.count), 0x80, 0x01] + historical
    return [0x3B] + checked + [checked.reduce(0, ^)]
  }

  /// The answer to the reader's own GET DATA (3.2.2.1.3), or nil when `frame` is for the card.
  func answer(toReaderCommand frame: [UInt8]) -> ResponseAPDU? {
    guard frame.starts(with: [0xFF, 0xCA]) else { return nil }
    guard let command = CommandAPDU(bytes: frame), command.data.isEmpty else { return .status(.wrongLength) }
    guard command.p1 <= 1, command.p2 == 0 else { return .status(.functionNotSupported) }
    let data = command.p1 == 0 ? [0x08] + uid : historicalBytes
    switch command.expectedLength ?? 256 {
    case data.count, 256, 65_536: return .success(data)
    case ..<data.count: return .status(StatusWord(sw1: 0x6C, sw2: UInt8(data.count)))
    default: return ResponseAPDU(data: data, status: .endOfFile)
    }
  }
}
