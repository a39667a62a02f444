/// Actions in the order of their deadlines, and of their arrival where deadlines are equal.
struct TimerQueue {
  typealias Action = @Sendable () -> Void

  private var entries: [(ticket: Int, deadline: Duration, action: Action)] = []
  private var tickets: Int = 0

  var nextDeadline: Duration? { entries.first?.deadline }

  func hasAction(at deadline: Duration) -> Bool { entries.contains { $0.deadline == deadline } }

  mutating func add(_ action: @escaping Action, at deadline: Duration) -> Int {
    tickets += 1
    entries.insert((tickets, deadline, action), at: entries.lastIndex { $0.deadline <= deadline }.map { $0 + 1 } ?? 0)
    return tickets
  }

  /// Gives the action back, so that what it holds is released outside the caller's lock.
  mutating func remove(_ ticket: Int) -> Action? {
    entries.firstIndex { $0.ticket == ticket }.map { entries.remove(at: $0).action }
  }

  mutating func takeFirst(dueBy time: Duration) -> (deadline: Duration, action: Action)? {
    guard let first = entries.first, first.deadline <= time else { return nil }
    entries.removeFirst()
    return (first.deadline, first.action)
  }
}
