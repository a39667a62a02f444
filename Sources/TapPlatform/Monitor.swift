import Glibc

/// State behind a lock, with a way to wait until it changes. Any thread may use it.
///
/// It is built on pthreads because the thread sanitizer reports false races on `Synchronization.Mutex`.
@usableFromInline package final class Monitor<State>: @unchecked Sendable {
  private let mutex: UnsafeMutablePointer<pthread_mutex_t> = .allocate(capacity: 1)
  private let changed: UnsafeMutablePointer<pthread_cond_t> = .allocate(capacity: 1)
  @usableFromInline let state: UnsafeMutablePointer<State> = .allocate(capacity: 1)

  package init(_ initial: State) {
    state.initialize(to: initial)
    pthread_mutex_init(mutex, nil)
    var attributes = pthread_condattr_t()
    pthread_condattr_init(&attributes)
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC)
    pthread_cond_init(changed, &attributes)
    pthread_condattr_destroy(&attributes)
  }

  deinit {
    pthread_cond_destroy(changed)
    pthread_mutex_destroy(mutex)
    state.deinitialize(count: 1)
    state.deallocate()
    changed.deallocate()
    mutex.deallocate()
  }

  /// Runs `body` under the lock and wakes nobody.
  @inlinable package func withLock<Result, Failure>(_ body: (inout State) throws(Failure) -> Result) throws(Failure)
    -> Result
  {
    lock()
    defer { unlock() }
    return try body(&state.pointee)
  }

  /// Runs `body` under the lock, then wakes every waiter.
  @inlinable package func update<Result, Failure>(_ body: (inout State) throws(Failure) -> Result) throws(Failure)
    -> Result
  {
    defer { wakeWaiters() }
    return try withLock(body)
  }

  /// Blocks until `take` gives a value. It is asked at once, and again after each ``update(_:)``.
  package func wait<Result>(until take: (inout State) -> Result?) -> Result {
    lock()
    defer { unlock() }
    while true {
      if let result = take(&state.pointee) { return result }
      pthread_cond_wait(changed, mutex)
    }
  }

  /// The same, but gives nil after `timeout` of real time.
  package func wait<Result>(timeout: Duration, until take: (inout State) -> Result?) -> Result? {
    var deadline = timespec(since: SystemTime.monotonic + max(timeout, .zero))
    lock()
    defer { unlock() }
    while true {
      if let result = take(&state.pointee) { return result }
      if pthread_cond_timedwait(changed, mutex, &deadline) != 0 { return take(&state.pointee) }
    }
  }

  @usableFromInline func lock() { pthread_mutex_lock(mutex) }
  @usableFromInline func unlock() { pthread_mutex_unlock(mutex) }
  @usableFromInline func wakeWaiters() { pthread_cond_broadcast(changed) }
}
