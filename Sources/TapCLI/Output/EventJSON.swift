import FoundationEssentials
import Glibc
import TapEngine
import TapPlatform

extension Event {
  /// The event's JSON object. Its names are promised for good.
  var jsonMembers: [(key: String, value: JSON)] {
    let (name, fields) = nameAndFields
    return [("event", .string(name)), ("time", .string(time.rfc3339))] + fields
  }

  private var nameAndFields: (String, [(key: String, value: JSON)]) {
    switch kind {
    case .armed(let device): ("armed", [("device", .string(device))])
    case .fieldDetected: ("fieldDetected", [])
    case .activated(let activation): ("activated", [("activation", .integer(activation))])
    case .selected(let aid, let applet): ("selected", [("aid", .string(aid.description)), ("applet", .string(applet))])
    case .apdu(let exchange): ("apdu", exchange.jsonFields)
    case .connectivity(let aid, let data):
      ("connectivity", [("aid", .string(aid.description)), ("data", .string(data.hex))])
    case .deactivated(let reason, let apdus):
      ("deactivated", [("reason", .string(reason.rawValue)), ("apdus", .integer(apdus))])
    case .fieldLost(let inferred): ("fieldLost", [("inferred", .bool(inferred))])
    case .timeout(let kind): ("timeout", [("kind", .string(kind.rawValue))])
    case .fault(let name): ("fault", [("name", .string(name))])
    case .warning(let message): ("warning", [("message", .string(message))])
    case .deviceLost(let device): ("deviceLost", [("device", .string(device))])
    case .deviceRestored(let device): ("deviceRestored", [("device", .string(device))])
    case .dropped(let count): ("dropped", [("count", .integer(count))])
    case .stopped(let reason, let taps): ("stopped", [("reason", .string(reason.rawValue)), ("taps", .integer(taps))])
    }
  }
}

extension Exchange {
  fileprivate var jsonFields: [(key: String, value: JSON)] {
    var fields: [(key: String, value: JSON)] = [
      ("command", .string(command.hex)), ("response", .string(response.data.hex)),
      ("sw", .string(response.status.description)), ("micros", .integer(duration.microseconds)),
      ("summary", .string(summary)),
    ]
    if !masked.isEmpty { fields.append(("masked", .bool(true))) }
    return fields
  }
}

extension Date {
  /// The time in UTC with microseconds, such as `2026-12-25T09:30:00.000123Z`.
  var rfc3339: String {
    let (parts, micros) = parts(gmtime_r)
    let day = [
      (parts.tm_year + 1900).zeroPadded(to: 4), (parts.tm_mon + 1).zeroPadded(to: 2), parts.tm_mday.zeroPadded(to: 2),
    ]
    return "\(day.joined(separator: "-"))T\(Self.clockTime(parts)).\(micros.zeroPadded(to: 6))Z"
  }

  /// The local time of day with milliseconds.
  var timeOfDay: String {
    let (parts, micros) = parts(localtime_r)
    return "\(Self.clockTime(parts)).\((micros / 1000).zeroPadded(to: 3))"
  }

  private static func clockTime(_ parts: tm) -> String {
    [parts.tm_hour, parts.tm_min, parts.tm_sec].map { $0.zeroPadded(to: 2) }.joined(separator: ":")
  }

  private func parts(_ split: (UnsafePointer<time_t>, UnsafeMutablePointer<tm>) -> UnsafeMutablePointer<tm>?) -> (
    tm, micros: Int
  ) {
    var (seconds, micros) = Int((timeIntervalSince1970 * 1_000_000).rounded()).quotientAndRemainder(
      dividingBy: 1_000_000)
    var parts = tm()
    _ = split(&seconds, &parts)
    return (parts, micros)
  }
}
