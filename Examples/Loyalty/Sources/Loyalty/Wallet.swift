import Foundation
import SecureElementCredential

/// An app's credential logic. Apart from the scene's type, it is written as for an iPhone.
struct Wallet {
  static let configuration: UUID = UUID()

  let session: CredentialSession
  let credential: CredentialSession.Credential

  /// Starts a session and installs the card, or gives nil if that fails.
  init?() async throws {
    let session = try await CredentialSession.startSession()
    _ = try await session.provisionCredential(configurationUUID: Self.configuration, name: "Loyalty")
    for await case .credentialFinishedInstalling(let credential) in await session.eventStream {
      guard case .installed = credential.state else { break }
      (self.session, self.credential) = (session, credential)
      return
    }
    return nil
  }

  /// Presents the card for as long as `visit` takes.
  func present<Value>(over scene: any PresentationScene, during visit: () async throws -> Value) async throws -> Value {
    try await session.performTransaction(using: credential, over: scene)
    let value = try await visit()
    try await session.endCardEmulation()
    return value
  }
}
