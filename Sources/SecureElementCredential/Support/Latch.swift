import TapPlatform

/// A value that is set once, and that any number of tasks can wait for. Any thread may use it.
final class Latch<Value: Sendable>: Sendable {
  private let state: Monitor<(value: Value?, waiters: [CheckedContinuation<Value, Never>])> = Monitor((nil, []))

  /// The first value counts. No lock is held while waiters resume, so a cancellation handler may call it.
  func resolve(_ value: Value) {
    let waiters = state.withLock { state in
      if state.value == nil { state.value = value }
      return exchange(&state.waiters, with: [])
    }
    for waiter in waiters { waiter.resume(returning: value) }
  }

  var value: Value {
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

  /// The value, which becomes `fallback` if the task is cancelled first.
  func value(ifCancelled fallback: Value) async -> Value {
    await withTaskCancellationHandler {
      await value
    } onCancel: {
      resolve(fallback)
    }
  }
}
