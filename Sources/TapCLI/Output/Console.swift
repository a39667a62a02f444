import FoundationEssentials
import Glibc
import TapPlatform

/// Standard output for events and results, and standard error for diagnostics. Both are written at once, unbuffered.
enum Console {
  private static let outputError: Monitor<SystemError?> = Monitor(nil)

  /// Whether output was lost for another reason than that its reader has had enough.
  static var hasFailed: Bool { outputError.withLock { $0 != nil && $0?.code != EPIPE } }

  /// Whether to colour standard output: on a terminal only, and never under NO_COLOR.
  static let usesColor: Bool =
    Descriptor.standardOutput.isTerminal && Environment.value(of: "NO_COLOR") == nil
    && Environment.value(of: "TERM") != "dumb"

  /// Writes `text` and a line break. The caller escapes what came from users and readers. If the output is gone, the
  /// program is asked to stop.
  static func print(_ text: String) {
    guard outputError.withLock({ $0 == nil }) else { return }
    do {
      try Descriptor.standardOutput.write(text + "\n")
    } catch {
      outputError.withLock { $0 = error }
      if hasFailed { diagnose("standard output cannot be written: \(error)") }
      StopRequests.request(.requested)
    }
  }

  /// Writes a message to standard error, escaped for a terminal line by line.
  static func diagnose(_ message: String) {
    let lines = message.split(separator: "\n", omittingEmptySubsequences: false).map(\.escapedForTerminal)
    try? Descriptor.standardError.write("tapbridge: " + lines.joined(separator: "\n  ") + "\n")
  }
}

/// How a piece of the terminal view stands out.
enum Style: String {
  case plain = "0"
  case bold = "1"
  case faint = "2"
  case red = "31"
  case green = "32"
  case yellow = "33"
  case cyan = "36"

  func apply(to text: String, usesColor: Bool = Console.usesColor) -> String {
    usesColor && self != .plain ? "\u{1B}[\(rawValue)m\(text)\u{1B}[0m" : text
  }
}
