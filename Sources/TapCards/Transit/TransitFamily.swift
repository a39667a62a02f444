extension CardFamily {
  /// The transit pass.
  static let transit: CardFamily = CardFamily(types: [], cards: [])
}
