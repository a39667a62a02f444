import Glibc
import TapPlatform

/// Names the cause when libnfc calls `abort()`, as it does on a frame with a node address (NAD).
///
/// The PN532's ATS offers NAD and cannot be changed, so no host can prevent it. An abort from anywhere else goes to the
/// handler that was there before. The device's thread alone uses this.
final class AbortNotice {
  /// What to do for the device before the process ends. The signal comes from the device's own thread, at a point where
  /// libnfc holds no lock.
  var farewell: () -> Void = {}

  private let message: [UInt8]

  /// On the heap, since Swift 6.3 lays a static `sigaction` out without its padding, and libc then writes past it.
  nonisolated(unsafe) private static let previous: UnsafeMutablePointer<sigaction> = .allocate(capacity: 1)

  private static let current: pthread_key_t = {
    var key = pthread_key_t()
    pthread_key_create(&key, nil)
    return key
  }()

  private static let installation: Void = {
    _ = current
    var action = sigaction()
    action.__sigaction_handler.sa_handler = { _ in AbortNotice.handleSignal() }
    sigaction(SIGABRT, &action, previous)
  }()

  init(device: String) {
    Self.installation
    message = Array(
      """
      tapbridge: libnfc aborted on \(device.escapedForTerminal): it does so when a frame carries a node address (NAD), \
      which the PN532 offers but libnfc cannot handle; switch NAD off in the reader

      """.utf8)
  }

  /// Runs a call of libnfc.
  func standBy(during call: () -> Int32) -> Int32 {
    pthread_setspecific(Self.current, Unmanaged.passUnretained(self).toOpaque())
    defer { pthread_setspecific(Self.current, nil) }
    return call()
  }

  private static func handleSignal() {
    guard let pointer = pthread_getspecific(current) else {
      sigaction(SIGABRT, previous, nil)
      raise(SIGABRT)
      return
    }
    let notice = Unmanaged<AbortNotice>.fromOpaque(pointer).takeUnretainedValue()
    _ = write(STDERR_FILENO, notice.message, notice.message.count)
    notice.farewell()
    _exit(1)
  }
}
