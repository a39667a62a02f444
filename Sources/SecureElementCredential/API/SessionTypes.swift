import FoundationEssentials

/// The same as ``CredentialSession/CardEmulationOptions``.
public typealias CardEmulationOptions = CredentialSession.CardEmulationOptions

extension CredentialSession {
  /// What a session is doing.
  public enum State: Equatable, Sendable {
    /// Credentials can be listed, provisioned and deleted.
    case management
    /// The app can send commands to `credential`.
    case wired(credential: Credential)
    /// Readers can reach `credential`.
    case cardEmulation(credential: Credential)
    /// The session is over for good.
    case invalid
  }

  /// Something that happened to a session.
  public enum Event: Sendable {
    /// An installation has ended, and the credential is installed or has failed.
    case credentialFinishedInstalling(credential: Credential)
    /// A reader's field as it stands when emulation begins, and then each change.
    case fieldStateChanged(info: NFCFieldInformation)
    /// An applet sent a notice during emulation.
    case connectivityEvent(ConnectivityEvent)
    /// The time for emulation ran out, and the session is back in management.
    case cardEmulationTimeout
    /// An assertion aged out.
    case presentmentIntentAssertionTimeout
    /// The session is over. This is the last event.
    case sessionInvalidated(reason: ErrorCode)
  }

  /// A notice from an applet to the app.
  public struct ConnectivityEvent: Sendable {
    /// The AID of the applet that sent it.
    public let instanceApplicationIdentifier: Data
    /// What the applet sent.
    public let data: Data
  }

  /// Whether a reader is near.
  public enum NFCFieldInformation: Hashable, Sendable {
    /// There is no sign of a reader.
    case fieldAbsent
    /// A reader has activated the card, and has not been seen to leave.
    case fieldPresent
  }

  /// The options of an emulation. There are none to set.
  public struct CardEmulationOptions: Sendable {
    /// Makes the options.
    public init() {}
  }

  /// What the platform says of itself.
  public struct SecureElementInfo: Codable, Sendable {
    /// The version, in the shape `JCOP X.Y`. It is `JCOP 0.1`, which no real chip has.
    public let hardwareReleaseVersionInfo: String
    /// A self-signed X.509 test certificate in DER, made on first use and kept in the store.
    public let secureElementPlatformSigningCertificate: Data
  }
}
