/// The figures in a session's rules. Apple's pages disagree on some, so there are two presets.
public struct SessionPolicy: Hashable, Sendable {
  /// How long an assertion lasts.
  public var assertionLifetime: Duration = .seconds(60)
  /// How long after the end of an assertion the app can have the next.
  public var assertionCoolDown: Duration = .seconds(15)
  /// The most assertions that an app can acquire within ``assertionWindow``, or nil for any number.
  public var assertionLimit: Int? = 2
  /// The sliding window of ``assertionLimit``.
  public var assertionWindow: Duration = .seconds(80)
  /// How long an emulation lasts, whatever readers do.
  public var emulationTimeout: Duration = .seconds(60)
  /// How long wired mode may be idle before the session is invalidated, or nil for no limit.
  public var wiredIdleTimeout: Duration? = .seconds(15)
  /// How long the user has to answer a prompt, or nil for no limit.
  public var authorizationTimeout: Duration? = .seconds(60)
  /// How long a session outlives its app's move to the background.
  public var backgroundDelay: Duration = .seconds(5)
  /// The same, for a session with a command in flight.
  public var backgroundGrace: Duration = .seconds(15)
  /// Whether a call that starts an emulation returns only after the first tap, and not as soon as the card is armed.
  public var waitsForTap: Bool = false

  /// Makes the ``standard`` policy.
  public init() {}

  /// The rules of Apple's reference pages.
  public static var standard: SessionPolicy { SessionPolicy() }

  /// The rules as Apple's guide reads: assertions last 15 s and have no cool-down, and emulation waits for the tap.
  public static var guide: SessionPolicy {
    var policy = SessionPolicy()
    (policy.assertionLifetime, policy.assertionCoolDown, policy.waitsForTap) = (.seconds(15), .zero, true)
    return policy
  }
}
