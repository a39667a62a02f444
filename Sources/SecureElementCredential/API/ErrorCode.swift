import FoundationEssentials

extension CredentialSession {
  /// Why a call failed. ``CredentialHost/lastFailure`` has the particulars.
  public enum ErrorCode: Error, LocalizedError, Hashable, Sendable {
    /// The user refused the app, or the app does not own the credential.
    case accessDenied
    /// The user declined, or the prompt was withdrawn. The session is back in management.
    case userCanceledAuthorization
    /// The device does not qualify.
    case ineligible
    /// The user's account or passcode does not qualify.
    case conditionsNotSatisfied
    /// The platform lacks the feature. TapBridge never throws it.
    case featureUnavailable
    /// The credential is not installed, or is still being installed.
    case invalidCredentialState
    /// The credential is unknown, or the app has no access to it.
    case credentialDoesNotExist
    /// The AID is not one of the credential's instances.
    case instanceDoesNotExist
    /// The call is not allowed in the session's state.
    case invalidSessionState
    /// The session is over.
    case sessionInvalidated
    /// The command may not be sent in wired mode.
    case commandNotSupported
    /// The host is offline.
    case network
    /// The host, or its disk, is full.
    case insufficientSpace
    /// An argument makes no sense, such as an empty name.
    case invalidInput
    /// The catalog has no such configuration UUID.
    case invalidProductConfigID
    /// There is no scene, or it could not ask the user.
    case invalidView
    /// The device, the credential or the right to present cannot be had now.
    case resourceUnavailable
    /// The card or the mode was taken away during the call.
    case acquiredResourceRelinquished
    /// The time ran out while the call waited for a tap.
    case presentmentIntentAssertionTimeout
    /// The store is damaged, newer or out of reach, or a card could not be loaded.
    case internalError
    /// The user lacks the authority. TapBridge never throws it.
    case userNotAuthorized
    /// The app is in the background.
    case clientNotInForeground
    /// The prompt went unanswered.
    case userAuthorizationTimedOut

    /// What the case means, in a sentence.
    public var failureReason: String? {
      switch self {
      case .accessDenied: "The user refused the app, or the app does not own the credential."
      case .userCanceledAuthorization: "The user did not authorize the transaction."
      case .ineligible: "The device does not qualify for credential sessions."
      case .conditionsNotSatisfied: "The user's account or passcode does not qualify."
      case .featureUnavailable: "The platform lacks this feature."
      case .invalidCredentialState: "The credential's state does not allow this."
      case .credentialDoesNotExist: "The credential is unknown, or the app has no access to it."
      case .instanceDoesNotExist: "The AID is not one of the credential's instances."
      case .invalidSessionState: "The session's state does not allow this."
      case .sessionInvalidated: "The session is over."
      case .commandNotSupported: "The command may not be sent in wired mode."
      case .network: "The host is offline."
      case .insufficientSpace: "There is no room for the change."
      case .invalidInput: "An argument is not valid."
      case .invalidProductConfigID: "The catalog has no such configuration UUID."
      case .invalidView: "No scene could ask the user."
      case .resourceUnavailable: "The device, the credential or the right to present cannot be had now."
      case .acquiredResourceRelinquished: "The card was taken away during the call."
      case .presentmentIntentAssertionTimeout: "The time to present ran out."
      case .internalError: "The store or the card could not be used."
      case .userNotAuthorized: "The user lacks the authority."
      case .clientNotInForeground: "The app is in the background."
      case .userAuthorizationTimedOut: "The user did not answer in time."
      }
    }

    /// The same as ``failureReason``.
    public var errorDescription: String? { failureReason }
  }
}
