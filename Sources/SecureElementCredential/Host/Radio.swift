import TapEngine
import TapPlatform

/// A host's one device: it has a presented credential on it, or an empty card that watches for readers, or nothing.
///
/// Any thread may call ``catchUp()``. The other calls block, and belong on the host's worker.
final class Radio: Sendable {
  /// One card's time on the device.
  struct Run: Sendable {
    let bridge: Bridge
    let listener: BusListener
    /// Nil for the empty card.
    let card: LiveCredential?
  }

  private let device: Device
  private let options: Bridge.Options
  private let bus: EventBus
  private let clock: any TapClock
  private let run: Monitor<Run?> = Monitor(nil)
  /// Whom to tell of a reader that comes while nobody presents, and whether arming for that has failed.
  private let watch: Monitor<(notify: (@Sendable () -> Void)?, hasFailed: Bool)> = Monitor((nil, false))

  init(device: Device, options: Bridge.Options, bus: EventBus, clock: any TapClock) {
    (self.device, self.options, self.bus, self.clock) = (device, options, bus, clock)
  }

  var timeout: Duration? { options.timeout }
  var appletTimeout: Duration { options.appletTimeout }

  /// Returns when all that readers have done so far has reached the session, or the default app.
  func catchUp() { run.withLock { $0 }?.listener.catchUp() }

  func serves(_ card: LiveCredential?) -> Bool { card != nil && run.withLock { $0?.card === card } }

  /// Opens the device for `card`, in place of whatever is on it. The caller starts the run's listener.
  func present(_ card: LiveCredential) throws(DeviceError) -> Run {
    clear()
    // The session keeps the time itself.
    var options = options
    options.timeout = nil
    let started = try start(card.runtime, as: card, options: options, bus: bus)
    watch.withLock { $0.hasFailed = false }
    return started
  }

  /// Closes the device if `bridge` still has it, and goes back to watching.
  func end(_ bridge: Bridge) {
    if run.withLock({ $0?.bridge === bridge }) { clear() }
    standBy()
  }

  /// Returns once the device is disarmed and closed.
  func clear() {
    guard let current = run.withLock({ $0 }) else { return }
    current.listener.catchUp()
    current.listener.stop()
    current.bridge.stop()
    current.bridge.wait()
    run.withLock { $0 = nil }
  }

  /// Keeps an empty card armed whenever nobody presents, and calls `notify` when a reader comes to it. Nil ends that.
  func watchForReaders(_ notify: (@Sendable () -> Void)?) {
    watch.withLock { $0 = (notify, false) }
    if run.withLock({ $0?.card == nil }) { clear() }
    standBy()
  }

  /// Arms the empty card, if it is wanted and the device is free.
  func standBy() {
    guard run.withLock({ $0 == nil }), let notify = watch.withLock({ $0.hasFailed ? nil : $0.notify }) else { return }
    do {
      let empty = try AppletRuntime(Card(applets: []))
      try start(empty, as: nil, options: Bridge.Options(), bus: EventBus(clock: clock)).listener.start { [bus] kind in
        switch kind {
        case .fieldDetected: notify()
        case .warning: bus.publish(kind)
        case .stopped(.error, _): bus.publish(Self.deafness(because: "the device has failed"))
        default: break
        }
      }
    } catch {
      watch.withLock { $0.hasFailed = true }
      bus.publish(Self.deafness(because: "\(error)"))
    }
  }

  private static func deafness(because cause: String) -> Event.Kind {
    .warning(message: "the default app will not hear of readers: \(cause)")
  }

  private func start(_ runtime: AppletRuntime, as card: LiveCredential?, options: Bridge.Options, bus: EventBus)
    throws(DeviceError) -> Run
  {
    let bridge = Bridge(runtime: runtime, device: device, options: options, bus: bus, ownsBus: false)
    let started = Run(bridge: bridge, listener: BusListener(bus), card: card)
    try bridge.start()
    run.withLock { $0 = started }
    return started
  }
}
