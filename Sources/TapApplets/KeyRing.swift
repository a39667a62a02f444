import TapPlatform

/// Keys that outlive a card and are shared between cards, such as a test CA's.
public protocol KeyRing: Sendable {
  /// The key called `name`, or nil if there is none.
  func key(named name: String) throws -> [UInt8]?

  /// The key called `name`, made by `make` and kept if there is none. Callers that race all get the same key.
  func key(named name: String, orMake make: () throws -> [UInt8]) throws -> [UInt8]
}

/// A key ring that is forgotten with the process.
public final class InMemoryKeyRing: KeyRing {
  /// The ring that cards and readers use unless they are given another, so that they agree within one process.
  public static let shared: InMemoryKeyRing = InMemoryKeyRing()

  private let keys: Monitor<[String: [UInt8]]> = Monitor([:])

  /// Makes an empty ring.
  public init() {}

  /// The key called `name`, or nil if there is none.
  public func key(named name: String) -> [UInt8]? { keys.withLock { $0[name] } }

  /// The key called `name`, made by `make` and kept if there is none.
  public func key(named name: String, orMake make: () throws -> [UInt8]) rethrows -> [UInt8] {
    if let key = key(named: name) { return key }
    let made = try make()
    return keys.withLock { keys in
      if let first = keys[name] { return first }
      keys[name] = made
      return made
    }
  }
}
