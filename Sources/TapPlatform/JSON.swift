/// A JSON value to print. Objects keep the order of their keys.
package enum JSON: Sendable {
  case null
  case bool(Bool)
  case integer(Int)
  case number(Double)
  case string(String)
  case array([JSON])
  case object([(key: String, value: JSON)])

  /// The value on one line.
  package var line: String {
    var text = ""
    write(to: &text, indent: nil)
    return text
  }

  /// The value over several lines, indented.
  package var indented: String {
    var text = ""
    write(to: &text, indent: "\n")
    return text
  }

  private func write(to text: inout String, indent: String?) {
    switch self {
    case .null: text += "null"
    case .bool(let value): text += String(value)
    case .integer(let value): text += String(value)
    case .number(let value): text += value.isFinite ? String(value) : "null"
    case .string(let value): Self.quote(value, to: &text)
    case .array(let values): Self.write(values.map { (nil, $0) }, between: ("[", "]"), to: &text, indent: indent)
    case .object(let members):
      Self.write(members.map { ($0.key, $0.value) }, between: ("{", "}"), to: &text, indent: indent)
    }
  }

  private static func write(
    _ members: [(key: String?, value: JSON)], between brackets: (String, String), to text: inout String, indent: String?
  ) {
    let inner = indent.map { $0 + "  " }
    text += brackets.0
    for (position, member) in members.enumerated() {
      if position > 0 { text += "," }
      if let inner { text += inner }
      if let key = member.key {
        quote(key, to: &text)
        text += indent == nil ? ":" : ": "
      }
      member.value.write(to: &text, indent: inner)
    }
    if let indent, !members.isEmpty { text += indent }
    text += brackets.1
  }

  private static func quote(_ value: String, to text: inout String) {
    text += "\""
    if value.utf8.allSatisfy({ (0x20..<0x7F).contains($0) && $0 != 0x22 && $0 != 0x5C }) {
      text += value
    } else {
      for scalar in value.unicodeScalars {
        switch scalar.value {
        case 0x22, 0x5C: text += "\\" + String(scalar)
        case 0x0A: text += "\\n"
        case 0..<0x20, 0x7F...0x9F, 0x2028...0x202E, 0x2066...0x2069:
          text += "\\u" + String(0x10000 + scalar.value, radix: 16).dropFirst()
        default: text.unicodeScalars.append(scalar)
        }
      }
    }
    text += "\""
  }
}

extension JSON: ExpressibleByDictionaryLiteral, ExpressibleByStringLiteral {
  package init(dictionaryLiteral members: (String, JSON)...) { self = .object(members) }
  package init(stringLiteral value: String) { self = .string(value) }
}
