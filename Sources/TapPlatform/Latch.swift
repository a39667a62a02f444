/// A value that is set once, and that any number of tasks and threads can wait for. Any thread may use it.
package final class Latch<Value: Sendable>: Sendable {
  private let state: Monitor<(value: Value?, waiters: [CheckedContinuation<Value, Never>])> = Monitor((nil, []))

  package init() {}

  /// The first value counts. No lock is held while waiters resume, so a cancellation handler may call it.
  package func resolve(_ value: Value) {
    let waiters = state.update { state in
      if state.value == nil { state.value = value }
      return exchange(&state.waiters, with: [])
    }
    for waiter in waiters { waiter.resume(returning: value) }
  }

  /// Blocks the thread until there is a value.
  package func wait() -> Value { state.wait { $0.value } }

  package var value: Value {
    get async {
      await withCheckedContinuation { continuation in
        let value = state.withLock { state in
          if state.value == nil { state.waiters.append(continuation) }
          return state.value
        }
        if let value { continuation.resume(returning: value) }
      }
    }
  }

  /// The value, which becomes `fallback` for every waiter if the task is cancelled first.
  package func value(ifCancelled fallback: Value) async -> Value {
    await withTaskCancellationHandler {
      await value
    } onCancel: {
      resolve(fallback)
    }
  }
}
