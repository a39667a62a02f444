import TapCards

/// Reads a script: the lines of pcsc-tools' `scriptor`, and `=>` before an expected answer.
struct ScriptSyntax {
  /// A line without its comment, joined with the lines that a closing backslash adds to it.
  private struct Statement {
    var scalars: [Unicode.Scalar] = []
    /// Where each line starts in `scalars`.
    var lines: [(number: Int, start: Int)] = []

    func text(_ range: Range<Int>) -> String { String(String.UnicodeScalarView(scalars[range])) }
  }

  private let file: String
  private var steps: [APDUScript.Step] = []
  private var statement: Statement = Statement()

  static func steps(in text: String, file: String) throws(InputError) -> [APDUScript.Step] {
    var syntax = ScriptSyntax(file: file)
    let lines = text.unicodeScalars.split(separator: "\n", omittingEmptySubsequences: false).lazy.map {
      withoutComment(Array($0))
    }
    for (index, line) in lines.enumerated() where try !syntax.read(line, number: index + 1) {
      // A remark that lacks its '#' must not let a script pass with its checks unmade.
      guard line.count(where: \.properties.isAlphabetic) == "exit".count || !lines[index...].contains(where: hasArrow)
      else {
        let reason = "expected 'exit' alone or a comment after '#', found words that would skip the answers after them"
        throw InputError(file: file, line: index + 1, reason: reason)
      }
      break
    }
    if let last = syntax.statement.lines.last {
      throw InputError(file: file, line: last.number, reason: "expected more bytes after the closing '\\', found none")
    }
    guard !syntax.steps.isEmpty else {
      throw InputError(file: file, reason: "expected a command in hex, such as 00 A4 04 00 00, found none")
    }
    return syntax.steps
  }

  private init(file: String) { self.file = file }

  private static func withoutComment(_ line: [Unicode.Scalar]) -> ArraySlice<Unicode.Scalar> {
    var code = line[..<(line.indices.first { line[$0] == "#" || line[$0...].starts(with: ["/", "/"]) } ?? line.count)]
    while code.last?.properties.isWhitespace == true { code.removeLast() }
    return code
  }

  private static func hasArrow(_ code: ArraySlice<Unicode.Scalar>) -> Bool {
    zip(code, code.dropFirst()).contains { $0 == "=" && $1 == ">" }
  }

  /// Gives false at `exit`.
  private mutating func read(_ code: ArraySlice<Unicode.Scalar>, number: Int) throws(InputError) -> Bool {
    guard let first = code.firstIndex(where: { !$0.properties.isWhitespace }) else { return true }
    // scriptor finds its two words anywhere in a line, as in "warm reset" and "reset;".
    if statement.lines.isEmpty, code[first] != "=", !code[first...].prefix(2).allSatisfy(\.properties.isASCIIHexDigit) {
      let words = String(String.UnicodeScalarView(code)).lowercased()
      if words.contains("exit") { return false }
      if words.contains("reset"), !words.contains("=>") {
        steps.append(APDUScript.Step(line: number, action: .reset))
        return true
      }
    }
    statement.lines.append((number, statement.scalars.count))
    statement.scalars += code.last == "\\" ? code.dropLast() + [" "] : code
    if code.last != "\\" {
      try finishStatement()
      statement = Statement()
    }
    return true
  }

  private mutating func finishStatement() throws(InputError) {
    let scalars = statement.scalars
    let arrow = scalars.indices.first { scalars[$0...].starts(with: ["=", ">"]) }
    let frame = try hex(in: 0..<(arrow ?? scalars.count), with: [UInt8].init(hex:))
    guard frame.count <= FrameLimits.extended.largestCommand, !frame.isEmpty || arrow != nil else {
      throw mistake("expected a command of 1 to 65544 bytes, found \(frame.count)", at: 0)
    }
    if !frame.isEmpty { steps.append(APDUScript.Step(line: place(of: 0).line, action: .send(frame, expecting: nil))) }
    guard let arrow else { return }
    guard case .send(let command, nil) = steps.last?.action else {
      throw mistake("expected a command before '=>'; several possible answers go on one line, with '|'", at: arrow)
    }
    let ends = scalars.indices[arrow...].filter { scalars[$0] == "|" } + [scalars.count]
    var expectation = Expectation()
    for (start, end) in zip([arrow + 2] + ends.map { $0 + 1 }, ends) {
      if statement.text(start..<end).filter({ !$0.isWhitespace }).lowercased() == "silence" {
        expectation.allowsSilence = true
      } else {
        expectation.answers.append(try answer(in: start..<end))
      }
    }
    steps[steps.count - 1].action = .send(command, expecting: expectation)
  }

  private func answer(in range: Range<Int>) throws(InputError) -> Expectation.Answer {
    let stars = range.filter { statement.scalars[$0] == "*" }
    if stars.count > 1 { throw mistake("expected at most one '*' in an answer", at: stars[1]) }
    let head = try hex(in: range.lowerBound..<(stars.first ?? range.upperBound), with: BytePattern.init).elements
    guard let star = stars.first else {
      guard head.count >= 2 else {
        throw mistake("expected an answer that ends in its status, such as 90 00 or * 90 00", at: range.lowerBound)
      }
      return Expectation.Answer(head: head, tail: nil)
    }
    return Expectation.Answer(
      head: head, tail: try hex(in: star + 1..<range.upperBound, with: BytePattern.init).elements)
  }

  private func hex<Value>(in range: Range<Int>, with read: (String) throws(HexError) -> Value) throws(InputError)
    -> Value
  {
    do {
      return try read(statement.text(range))
    } catch {
      let index = range.lowerBound + error.column - 1
      let looksLikeAnswer = statement.scalars[index...].first.map { "<=".unicodeScalars.contains($0) } == true
      throw mistake(error.reason + (looksLikeAnswer ? "; an expected answer follows '=>'" : ""), at: index)
    }
  }

  private func place(of index: Int) -> (line: Int, column: Int) {
    let line = statement.lines.last { $0.start <= index } ?? (1, 0)
    return (line.number, index - line.start + 1)
  }

  private func mistake(_ reason: String, at index: Int) -> InputError {
    let (line, column) = place(of: index)
    return InputError(file: file, line: line, column: column, reason: reason)
  }
}
