import TapApplets

/// What a profile's `"type"` can name.
package struct AppletType: Sendable {
  package let name: String
  /// Every key that the type takes, besides `type`.
  package let keys: [String]
  private let make: @Sendable (ProfileObject) throws -> any Applet

  /// An error from `make` that has no place is placed at the applet. It must be quick: make keys at installation.
  package init(name: String, keys: [String], make: @escaping @Sendable (ProfileObject) throws -> any Applet) {
    (self.name, self.keys, self.make) = (name, keys, make)
  }

  static func applet(from value: ProfileValue, among types: [AppletType]) throws(InputError) -> any Applet {
    guard let name = try value.members().first(where: { $0.key == "type" })?.value else {
      throw value.mistake("expected the key \"type\", with \(types.map(\.name).alternatives)")
    }
    let type = try name.choice(types, named: \.name)
    return try value.placingErrors { try type.make(value.object(keys: ["type"] + type.keys)) }
  }
}
