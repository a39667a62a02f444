import Glibc
import TapEngine
import TapPlatform

/// SIGINT, SIGTERM and a closed standard output, which all end the program with status 0.
///
/// A command that has something to put back says so with ``whileHandling(_:_:)``. Otherwise the program ends at once.
enum StopRequests {
  typealias Handler = @Sendable (Event.StopReason) -> Void

  private struct State {
    var reason: Event.StopReason?
    var handlers: [Handler] = []
  }

  private static let state: Monitor<State> = Monitor(State())

  static var isRequested: Bool { state.withLock { $0.reason != nil } }

  /// Call it before any other thread starts, since they inherit the blocked signals.
  static func install() {
    signal(SIGPIPE, SIG_IGN)
    // A write beyond the file size limit is to fail like one to a full disk.
    signal(SIGXFSZ, SIG_IGN)
    var hangUp = sigaction()
    sigaction(SIGHUP, nil, &hangUp)
    let isUnderNohup = unsafeBitCast(hangUp.__sigaction_handler.sa_handler, to: Int.self) == 1
    var signals = sigset_t()
    sigemptyset(&signals)
    for number in [SIGINT, SIGTERM] + (isUnderNohup ? [] : [SIGHUP]) { sigaddset(&signals, number) }
    pthread_sigmask(SIG_BLOCK, &signals, nil)

    WorkerThread(name: "tap-signals") { [signals] in
      var (signals, number) = (signals, Int32(0))
      sigwait(&signals, &number)
      let first = SystemTime.monotonic
      request(.signal)
      // `timeout` and terminals send one signal twice. A later one is a user who will not wait for a stuck device.
      repeat { sigwait(&signals, &number) } while SystemTime.monotonic - first < .seconds(1)
      Program.exit(.done)
    }
  }

  /// Notices that standard output's reader has gone even while there is nothing to write.
  static func watchOutput() {
    WorkerThread(name: "tap-output") {
      let events = Descriptor.poll([(.standardOutput, 0)], timeout: nil)[0]
      if events & POLLERR != 0 { request(.requested) }
    }
  }

  static func request(_ reason: Event.StopReason) {
    let handlers: [Handler]? = state.update { state in
      guard state.reason == nil else { return nil }
      state.reason = reason
      return state.handlers
    }
    guard let handlers else { return }
    if handlers.isEmpty { Program.exit(Console.hasFailed ? .failure : .done) }
    for handler in handlers.reversed() { handler(reason) }
  }

  /// Runs `body`, and calls `handler` on another thread if a stop is requested. `body` must then return soon.
  static func whileHandling<Value>(_ handler: @escaping Handler, _ body: () throws -> Value) rethrows -> Value {
    let earlier = state.withLock { state in
      state.handlers.append(handler)
      return state.reason
    }
    if let earlier { handler(earlier) }
    defer { state.withLock { _ = $0.handlers.popLast() } }
    return try body()
  }
}

/// Runs asynchronous work from a command, and blocks the main thread until it is done.
func runBlocking<Value: Sendable>(_ body: @escaping @Sendable () async throws -> Value) throws -> Value {
  let result = Monitor<Result<Value, any Error>?>(nil)
  Task {
    do {
      let value = try await body()
      result.update { $0 = .success(value) }
    } catch {
      result.update { $0 = .failure(error) }
    }
  }
  return try result.wait { $0 }.get()
}
