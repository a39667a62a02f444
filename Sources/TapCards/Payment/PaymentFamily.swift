extension CardFamily {
  /// The payment cards.
  static let payment: CardFamily = CardFamily(types: [], cards: [])
}
