import TapPlatform

/// Hands each event to any number of subscribers, and never waits for one. Any thread may use it.
public final class EventBus: Sendable {
  /// Takes an `apdu` event on the answering thread, or gives false to leave it to the subscription.
  ///
  /// It runs under the bus's lock and before the answer leaves, so it must be quick, and must not publish.
  package typealias Recorder = @Sendable (Event) -> Bool

  let clock: any TapClock
  /// Nil once the bus has finished.
  private let mailboxes: Monitor<[Mailbox]?> = Monitor([])

  /// Makes a bus that stamps its events with `clock`'s date.
  public init(clock: any TapClock = SystemClock()) { self.clock = clock }

  /// Starts to collect events for one consumer, until the subscription is cancelled or dropped.
  ///
  /// After the end of the emulation that owns the bus, the subscription has ended already.
  ///
  /// - Parameters:
  ///   - capacity: How many events may wait. Beyond that, or beyond 8 MB, events are lost and counted.
  ///   - showSecrets: Whether to leave PINs and keys unmasked.
  public func subscribe(capacity: Int = 4096, showSecrets: Bool = false) -> EventSubscription {
    subscribe(capacity: capacity, showSecrets: showSecrets, recorder: nil)
  }

  /// The same, for a consumer that must have each exchange even if the process dies right after the answer.
  package func subscribe(capacity: Int = 4096, showSecrets: Bool, recorder: Recorder?) -> EventSubscription {
    var offer = recorder
    if let recorder, !showSecrets { offer = { recorder($0.maskingSecrets()) } }
    let mailbox = Mailbox(capacity: capacity, recorder: offer)
    if mailboxes.withLock({ $0?.append(mailbox) }) == nil { mailbox.close() }
    return EventSubscription(mailbox: mailbox, showsSecrets: showSecrets) { [mailboxes] in
      mailboxes.withLock { $0?.removeAll { $0 === mailbox } }
    }
  }

  /// Publishes an event, which is only made if somebody listens.
  package func publish(_ kind: @autoclosure () -> Event.Kind) {
    // Posting under the one lock gives every subscriber the same order.
    let sleepers: [Mailbox.Sleeper] = mailboxes.withLock { mailboxes in
      guard let mailboxes, !mailboxes.isEmpty else { return [] }
      let event = Event(time: clock.date, kind: kind())
      return mailboxes.compactMap { $0.post(event) }
    }
    for sleeper in sleepers { sleeper.resume() }
  }

  /// Ends every subscription, present or later, after the events that it already holds.
  package func finish() {
    for mailbox in mailboxes.withLock({ $0.take() }) ?? [] { mailbox.close() }
  }
}
