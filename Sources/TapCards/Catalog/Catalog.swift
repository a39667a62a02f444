import TapApplets
import TapPlatform

/// Applet types that belong together, and the built-in cards that are made of them.
package struct CardFamily: Sendable {
  package let types: [AppletType]
  package let cards: [BuiltInCard]

  package init(types: [AppletType], cards: [BuiltInCard]) { (self.types, self.cards) = (types, cards) }
}

/// All that TapBridge can be.
package enum Catalog {
  private static let families: [CardFamily] = [.ndef, .payment, .badge, .transit, .scripted]

  package static let appletTypes: [AppletType] = families.flatMap(\.types)
  static let cards: [BuiltInCard] = families.flatMap(\.cards)

  /// The profile that a CARD argument names. A built-in name wins over a file of that name, which `./` still reaches.
  package static func profile(for argument: String) throws(InputError) -> Profile {
    if let card = cards.first(where: { $0.name == argument }) { return try card.profile }
    if argument.contains("/") || Files.exists(argument) { return try Profile(path: argument) }
    throw InputError(file: argument, reason: "no such file or built-in card; \(advice(onUnknown: argument))")
  }

  static func advice(onUnknown name: String) -> String {
    let names = cards.map(\.name)
    return "expected \(names.alternatives)\(name.suggestion(from: names))"
  }
}
