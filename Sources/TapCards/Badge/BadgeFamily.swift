extension CardFamily {
  /// The PIV badge.
  static let badge: CardFamily = CardFamily(types: [], cards: [])
}
