/// The sizes that the way to the reader can carry. Answers are counted with their status word.
public struct FrameLimits: Hashable, Sendable {
  /// The longest command that arrives whole.
  public let largestCommand: Int
  /// The longest answer that can leave in one piece.
  public let largestAnswer: Int
  /// The longest answer to aim for, where the card has a choice.
  public let preferredAnswer: Int

  /// Makes limits. Each is raised to 16 bytes if it is less, and the preferred answer is at most the largest.
  public init(largestCommand: Int, largestAnswer: Int, preferredAnswer: Int? = nil) {
    self.largestCommand = max(16, largestCommand)
    self.largestAnswer = max(16, largestAnswer)
    self.preferredAnswer = max(16, min(preferredAnswer ?? largestAnswer, largestAnswer))
  }

  /// All that ISO 7816-4 can encode.
  public static var extended: FrameLimits { FrameLimits(largestCommand: 65_544, largestAnswer: 65_538) }

  /// These limits with the user's choice of answer size, which cannot exceed what the device carries.
  package func withAnswers(upTo size: Int?) -> FrameLimits {
    size.map { FrameLimits(largestCommand: largestCommand, largestAnswer: min($0, largestAnswer)) } ?? self
  }
}
