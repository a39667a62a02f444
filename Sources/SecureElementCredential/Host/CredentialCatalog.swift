import FoundationEssentials
import TapCards

/// The cards that a host can provision, each under a configuration UUID.
///
///     var catalog = CredentialCatalog.builtIn
///     catalog.add(Card(applets: [Counter()]), as: counterUUID)
public struct CredentialCatalog: Sendable {
  enum Product: Sendable {
    case profile(String, name: String)
    case card(Card)

    var profileText: String? { if case .profile(let text, _) = self { text } else { nil } }

    func card() throws -> Card {
      switch self {
      case .profile(let text, let name): try Profile(text: text, name: name).card
      case .card(let card): card
      }
    }
  }

  private var products: [UUID: Product] = [:]

  /// Makes a catalog with no cards.
  public init() {}

  /// The built-in cards, under the UUIDs that `tapbridge cards` prints.
  public static var builtIn: CredentialCatalog {
    var catalog = CredentialCatalog()
    for card in BuiltInCard.all {
      catalog.products[card.configurationUUID] = .profile(card.profileText, name: card.name)
    }
    return catalog
  }

  /// Adds a card with the program's own applets, in place of any other under that UUID.
  ///
  /// The store keeps such a credential's memory and the UUID, so only a host that has this entry can run it.
  public mutating func add(_ card: Card, as configurationUUID: UUID) { products[configurationUUID] = .card(card) }

  /// Adds a profile, in place of any other card under that UUID. Each credential keeps its own copy of the text.
  public mutating func add(_ profile: Profile, as configurationUUID: UUID) {
    products[configurationUUID] = .profile(profile.text, name: profile.card.name ?? "profile")
  }

  func product(_ configuration: UUID) throws -> Product {
    guard let product = products[configuration] else {
      throw Refusal(
        .invalidProductConfigID,
        "the catalog has no configuration \(configuration); `tapbridge cards` lists the built-in ones, and a card "
          + "with a program's own applets runs only in a program that adds it to its catalog")
    }
    return product
  }
}
