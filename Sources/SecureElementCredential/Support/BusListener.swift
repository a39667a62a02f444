import TapEngine
import TapPlatform

/// Hands a bus's events to a handler, in order, on a thread of its own or on one that cannot wait for that.
final class BusListener: Sendable {
  private let subscription: EventSubscription
  private let handler: Monitor<(@Sendable (Event.Kind) -> Void)?> = Monitor(nil)

  /// Starts to collect events, which wait for ``start(_:)``.
  init(_ bus: EventBus) { subscription = bus.subscribe() }

  deinit { stop() }

  /// `handle` must not call the listener.
  func start(_ handle: @escaping @Sendable (Event.Kind) -> Void) {
    handler.withLock { $0 = handle }
    WorkerThread(name: "tap-listener") { [subscription, handler] in
      // Events are taken only under the handler's lock, so that none is in limbo when another thread catches up.
      repeat { _ = subscription.wait(upTo: 0) } while Self.deliver(from: subscription, to: handler)
    }
  }

  /// Returns when every event that was published before has been handled.
  func catchUp() { _ = Self.deliver(from: subscription, to: handler) }

  func stop() {
    _ = handler.withLock { $0.take() }
    subscription.cancel()
  }

  private static func deliver(
    from subscription: EventSubscription, to handler: Monitor<(@Sendable (Event.Kind) -> Void)?>
  ) -> Bool {
    handler.withLock { handle in
      guard let handle else { return false }
      for event in subscription.drain() { handle(event.kind) }
      return true
    }
  }
}
