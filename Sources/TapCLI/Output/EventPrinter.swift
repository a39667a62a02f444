import TapEngine
import TapPlatform

/// What a reader made of a card.
struct ReaderReport: Sendable {
  /// Whether the reader got what it wanted. If not, `tap` exits 1.
  var succeeded: Bool = true
  /// The report for a person. The printer escapes it.
  var lines: [String]
  /// The further keys of the JSON `result` event.
  var fields: [(key: String, value: JSON)]
}

/// Prints events on standard output, as JSON lines or as the terminal view.
struct EventPrinter: EventSink {
  let printsJSON: Bool
  let isVerbose: Bool
  let report: Monitor<ReaderReport?> = Monitor(nil)
  let reader: Monitor<String?> = Monitor(nil)

  func write(_ events: [Event]) {
    Console.print(events.flatMap(printsJSON ? jsonLines : terminalLines).joined(separator: "\n"))
  }

  private func jsonLines(_ event: Event) -> [String] {
    var members = event.jsonMembers
    if case .armed = event.kind, let reader = reader.withLock({ $0 }) { members.append(("reader", .string(reader))) }
    guard case .stopped = event.kind, let report = report.withLock({ $0.take() }) else {
      return [JSON.object(members).line]
    }
    let head: [(key: String, value: JSON)] = [
      ("event", "result"), ("time", .string(event.time.rfc3339)), ("ok", .bool(report.succeeded)),
    ]
    return [JSON.object(head + report.fields).line, JSON.object(members).line]
  }

  private func terminalLines(_ event: Event) -> [String] {
    let lines = TerminalView(isVerbose: isVerbose, usesColor: Console.usesColor).lines(for: event)
    guard case .stopped = event.kind, let report = report.withLock({ $0.take() }) else { return lines }
    return lines + [""] + report.lines.map(\.escapedForTerminal)
  }
}
