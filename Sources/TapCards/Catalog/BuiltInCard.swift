import FoundationEssentials
@_exported import TapApplets

/// A card that comes with TapBridge. It is nothing but its profile.
public struct BuiltInCard: Sendable {
  /// Every built-in card.
  public static var all: [BuiltInCard] { Catalog.cards }

  /// The name on the command line, such as `ndef`.
  public let name: String
  /// What the card is, in one line.
  public let summary: String
  /// What a credential session provisions the card by. It never changes.
  public let configurationUUID: UUID
  /// The profile, with comments.
  public let profileText: String

  package init(name: String, summary: String, configurationUUID: StaticString, profileText: String) {
    guard let uuid = UUID(uuidString: configurationUUID.description) else {
      preconditionFailure("The literal \"\(configurationUUID)\" must be a UUID.")
    }
    (self.name, self.summary, self.configurationUUID) = (name, summary, uuid)
    self.profileText = profileText.hasSuffix("\n") ? profileText : profileText + "\n"
  }

  /// The card called `name`. The error for an unknown name suggests the nearest.
  public init(named name: String) throws(CardError) {
    guard let card = Catalog.cards.first(where: { $0.name == name }) else {
      throw CardError("no built-in card is called \(name.quotedBriefly); \(Catalog.advice(onUnknown: name))")
    }
    self = card
  }

  /// The profile, read from its text.
  public var profile: Profile {
    get throws(InputError) { try Profile(text: profileText, name: name) }
  }
}

extension Card {
  /// The built-in card called `name`, such as `pay-k3-fdda`. The error for an unknown name suggests the nearest.
  public static func builtIn(_ name: String) throws -> Card { try BuiltInCard(named: name).profile.card }
}
