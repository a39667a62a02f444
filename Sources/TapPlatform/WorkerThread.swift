import Glibc

/// A thread of its own, for work that blocks.
package final class WorkerThread: Sendable {
  private let isFinished: Monitor<Bool> = Monitor(false)

  /// Starts `body` at once. The name shows in `top -H`, cut to 15 bytes.
  @discardableResult
  package init(name: String, _ body: @escaping @Sendable () -> Void) {
    let job = Unmanaged.passRetained(
      Job { [isFinished] in
        body()
        isFinished.update { $0 = true }
      })
    var thread = pthread_t()
    let status = pthread_create(
      &thread, nil,
      { pointer in
        if let pointer { Unmanaged<Job>.fromOpaque(pointer).takeRetainedValue().run() }
        return nil
      }, job.toOpaque())
    precondition(status == 0, "The system refused a new thread: \(String(cString: strerror(status))).")
    _ = setThreadName(thread, String(decoding: name.utf8.prefix(15), as: UTF8.self))
    pthread_detach(thread)
  }

  /// Blocks until the body has returned.
  package func join() { isFinished.wait { $0 ? () : nil } }

  /// Blocks until the body has returned, or gives false after `timeout`.
  package func join(timeout: Duration) -> Bool { isFinished.wait(timeout: timeout) { $0 ? true : nil } ?? false }

  /// Runs blocking work on a new thread, so that it holds up no thread of the concurrency pool.
  package static func run<Value: Sendable>(name: String, _ body: @escaping @Sendable () throws -> Value) async throws
    -> Value
  {
    try await withCheckedThrowingContinuation { continuation in
      WorkerThread(name: name) { continuation.resume(with: Result(catching: body)) }
    }
  }

  private final class Job {
    let run: () -> Void
    init(_ run: @escaping () -> Void) { self.run = run }
  }
}

/// Glibc's module hides the GNU extensions, so this one is looked up by name.
private let setThreadName: @Sendable @convention(c) (pthread_t, UnsafePointer<CChar>) -> Int32 = {
  guard let symbol = dlsym(nil, "pthread_setname_np") else { return { _, _ in 0 } }
  return unsafeBitCast(symbol, to: (@Sendable @convention(c) (pthread_t, UnsafePointer<CChar>) -> Int32).self)
}()
