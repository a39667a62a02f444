import TapEngine

/// What asks the user to authorize a transaction. It stands where Apple's calls take a `UIScene`.
public protocol PresentationScene: Sendable {
  /// Asks the user, and gives whether they approved. Its task is cancelled when the answer is no longer wanted.
  ///
  /// A thrown `ErrorCode` reaches the caller of the transaction as it is, and any other error as `invalidView`.
  func authorize(_ request: AuthorizationRequest) async throws -> Bool
}

/// What the user is asked to authorize.
public struct AuthorizationRequest: Equatable, Sendable {
  /// The credential to be used.
  public let credential: Credential
  /// Whether readers will reach it, or the app.
  public let interface: CardInterface
  /// The identity of the app that asks.
  public let app: String
}
