import TapApplets
import TapPlatform

/// One emulation: a card on a device, served by a thread of its own until it is stopped. Any thread may use it.
///
///     let bridge = try Bridge(card: Card(applets: [Counter()]), device: .named("pn532_uart:/dev/ttyUSB0"))
///     let events = bridge.events.subscribe()
///     try bridge.start()
///     for await event in events { print(event.kind) }
public final class Bridge: Sendable {
  /// When an emulation ends, and how it paces itself.
  public struct Options: Hashable, Sendable {
    /// Stop after this many activations that carried a command.
    public var taps: Int?
    /// Stop after this time.
    public var timeout: Duration?
    /// How long a reader may be silent before the `readerIdle` timeout, and before the device is asked about it.
    public var idleTimeout: Duration = .seconds(5)
    /// How long a command may take before the `applet` timeout.
    public var appletTimeout: Duration = Responder.defaultAppletTimeout
    /// How long the card stays silent after a tap, so that a terminal sees it leave.
    public var holdOff: Duration = .zero
    /// The longest answer to send in one piece, status included, in place of the device's preferred size.
    public var maxAnswer: Int?

    /// Makes the default options: no end, and no hold-off.
    public init() {}
  }

  /// How an emulation ended.
  public struct Outcome: Equatable, Sendable {
    /// Why it ended.
    public let reason: Event.StopReason
    /// How many activations carried a command.
    public let taps: Int
    /// What went wrong, when the reason is `error`.
    public let error: DeviceError?
  }

  /// The card's events. Subscribe before ``start()`` to get them all.
  public let events: EventBus

  private let runtime: AppletRuntime
  private let device: Device
  private let options: Options
  private let ownsBus: Bool
  private let control: RunControl
  private let hasBegun: Monitor<Bool> = Monitor(false)
  private let openingError: Monitor<DeviceError?> = Monitor(nil)
  private let end: Latch<Outcome> = Latch()

  /// Installs `card`, which may take seconds if it makes keys. Its memory lasts as long as the bridge.
  public convenience init(
    card: Card, device: Device, options: Options = Options(), keyRing: any KeyRing = InMemoryKeyRing.shared,
    clock: any TapClock = SystemClock()
  ) throws(CardError) {
    let runtime = try AppletRuntime(card, environment: CardEnvironment(keyRing: keyRing) { clock.date })
    self.init(runtime: runtime, device: device, options: options, bus: EventBus(clock: clock), ownsBus: true)
  }

  /// Serves a card that is already running, on the bus's clock. Nobody else may use `runtime` until the outcome.
  ///
  /// It sets the runtime's interface and limits and leaves the rest of its access alone. Memory that is cleared on
  /// reset lasts until the end of the first tap. With `ownsBus`, the subscriptions end after `stopped`.
  package init(runtime: AppletRuntime, device: Device, options: Options, bus: EventBus, ownsBus: Bool) {
    (self.runtime, self.device, self.options, events, self.ownsBus) = (runtime, device, options, bus, ownsBus)
    control = RunControl(clock: bus.clock)
  }

  deinit { stop() }

  /// Opens the device, which blocks for a moment, and starts to serve readers.
  ///
  /// A bridge runs once. A later call does nothing, or throws again if the device could not be opened.
  public func start() throws(DeviceError) {
    guard takeFirstTurn() else {
      if let error = openingError.withLock({ $0 }) { throw error }
      return
    }
    let link: any CardLink
    do {
      link = try device.open(
        LinkRequest(identity: runtime.card.identity, clock: events.clock) { [events] in
          events.publish(.warning(message: $0))
        })
    } catch {
      openingError.withLock { $0 = error }
      finish(Outcome(reason: .error, taps: 0, error: error))
      throw error
    }
    WorkerThread(name: "tap-radio") { [runtime, options, events, control, finish] in
      finish(RadioLoop(runtime: runtime, link: link, options: options, bus: events, control: control).run())
    }
  }

  /// Asks the emulation to end, and returns at once. Dropping the bridge does the same.
  public func stop() { stop(reason: .requested) }

  package func stop(reason: Event.StopReason) {
    control.stop(reason)
    guard takeFirstTurn() else { return }
    events.publish(.stopped(reason: reason, taps: 0))
    finish(Outcome(reason: reason, taps: 0, error: nil))
  }

  /// Blocks the thread until the emulation has ended and the device is closed.
  @discardableResult
  public func wait() -> Outcome { end.wait() }

  /// The outcome, once the emulation has ended and the device is closed.
  public var outcome: Outcome {
    get async { await end.value }
  }

  /// True for the first of ``start()`` and ``stop()``, which is the one to see to the outcome.
  private func takeFirstTurn() -> Bool { !hasBegun.withLock { exchange(&$0, with: true) } }

  /// Ends the emulation. It does not hold the bridge, so that the radio's thread lets a dropped one stop.
  private var finish: @Sendable (Outcome) -> Void {
    { [events, ownsBus, end] outcome in
      if ownsBus { events.finish() }
      end.resolve(outcome)
    }
  }
}
