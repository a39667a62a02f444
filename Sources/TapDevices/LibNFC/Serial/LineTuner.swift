import TapEngine

/// The steps of a change of rate, apart from the port that they act on.
protocol SerialLine {
  /// Whether the host's port can be set to `rate`. It sends nothing, and leaves the port as it was.
  func takes(_ rate: Int) -> Bool
  func answers(at rate: Int, patience: Duration) -> Bool
  func echoes(patience: Duration) -> Bool
  func move(to rate: Int, patience: Duration)
}

extension SerialChip: SerialLine {
  func takes(_ rate: Int) -> Bool {
    guard let settings = port.settings else { return false }
    defer { port.apply(settings) }
    return port.setRate(rate)
  }
}

/// Takes a PN532's line away from its home rate and back, and never leaves the chip where the host cannot follow.
struct LineTuner<Line: SerialLine> {
  /// Enough for a USB adapter on a busy machine. Only a failure waits this long.
  private static var patience: Duration { .milliseconds(500) }

  let line: Line
  /// The rate at which other programs expect the chip.
  let home: Int

  /// Moves the line from home to `wanted`, or else to the fastest rate below it that carries a long frame.
  ///
  /// - Returns: The rate, and why it is not the wanted one. Nil when the chip was lost on the way.
  func tune(to wanted: Int) -> (rate: Int, shortfall: String?)? {
    var shortfall: String?
    for rate in [wanted] + SerialPort.rates.reversed().filter({ $0 < wanted && $0 > home }) where rate != home {
      guard line.takes(rate) else {
        shortfall = shortfall ?? "the port cannot be set to \(rate) baud"
        continue
      }
      line.move(to: rate, patience: Self.patience)
      if line.echoes(patience: Self.patience) { return (rate, shortfall) }
      shortfall = shortfall ?? "the line failed a test at \(rate) baud"
      guard bringHome(from: rate) else { return nil }
    }
    return (home, shortfall)
  }

  /// The rate at which the chip answers. With no chip it takes about two thirds of a second.
  func locate(likeliest: Int?) -> Int? {
    var likely = [likeliest ?? SerialPort.rates[SerialPort.rates.count - 1], home]
    if !likely.contains(SerialChip.powerUpRate) { likely.append(SerialChip.powerUpRate) }
    let others = SerialPort.rates.reversed().filter { !likely.contains($0) }
    return likely.first { line.answers(at: $0, patience: .milliseconds(150)) }
      ?? others.first { line.answers(at: $0, patience: .milliseconds(30)) }
  }

  /// Gets the chip home from a rate at which the line may garble frames, or which the chip may never have taken.
  func bringHome(from rate: Int) -> Bool {
    (0..<4).contains { _ in
      // Its answer does not matter: this sets the port, and wakes the chip.
      _ = line.answers(at: rate, patience: .milliseconds(20))
      line.move(to: home, patience: .milliseconds(100))
      return line.answers(at: home, patience: .milliseconds(250))
    }
  }
}
