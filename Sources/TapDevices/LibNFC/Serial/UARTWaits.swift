import CTapNFC
import Glibc
import TapPlatform

/// Mends three faults of the waits in libnfc's `pn532_uart`, by way of its descriptors.
///
/// - An abort closes one end of a pipe and makes a new pipe. Only a wait that it breaks closes the other end.
/// - A child process inherits the pipe, and while it lives no abort works.
/// - No abort reaches the wait for an ACK or for the rest of a frame, so one lost byte blocks the thread for good.
///
/// ``abort()`` and ``cutLine()`` run during a call of libnfc and ``restore()`` after it, never two at once.
final class UARTWaits {
  private let device: OpaquePointer
  private let port: SerialPort
  private var abandoned: [(descriptor: Int32, inode: ino_t)] = []
  private var isCut: Bool = false

  /// Nil unless libnfc's descriptors are found, and are what they should be.
  init?(of device: OpaquePointer, port: SerialPort) {
    let found = tap_nfc_uart_descriptors(device)
    guard let theirs = Self.status(of: found.port),
      theirs.st_rdev == Self.status(of: port.descriptor.rawValue)?.st_rdev,
      let pipe = Self.pipe(at: found.abort_read_end), pipe == Self.pipe(at: found.abort_write_end)
    else { return nil }
    (self.device, self.port) = (device, port)
    // A child that was started while libnfc opened the device has the first pipe already.
    abort()
    restore()
  }

  func abort() {
    let end = tap_nfc_uart_descriptors(device).abort_write_end
    if let inode = Self.pipe(at: end) { abandoned.append((end, inode)) }
    nfc_abort_command(device)
    hideFromChildren()
  }

  /// Puts /dev/null in the place of libnfc's port, where its next read fails.
  func cutLine() {
    guard let null = try? Descriptor(opening: "/dev/null", flags: O_RDWR) else { return }
    defer { null.close() }
    isCut = dup2(null.rawValue, tap_nfc_uart_descriptors(device).port) >= 0
    // Any change of settings wakes those who wait on a terminal, and select() then looks its descriptors up anew.
    if let settings = port.settings { port.apply(settings) }
  }

  func restore() {
    // An end that libnfc closed may have become another file by now.
    for (descriptor, inode) in abandoned where Self.pipe(at: descriptor) == inode { close(descriptor) }
    abandoned = []
    guard exchange(&isCut, with: false) else { return }
    dup2(port.descriptor.rawValue, tap_nfc_uart_descriptors(device).port)
    hideFromChildren()
  }

  private func hideFromChildren() {
    let found = tap_nfc_uart_descriptors(device)
    for descriptor in [found.port, found.abort_read_end, found.abort_write_end] {
      _ = fcntl(descriptor, F_SETFD, FD_CLOEXEC)
    }
  }

  private static func pipe(at descriptor: Int32) -> ino_t? {
    status(of: descriptor).flatMap { $0.st_mode & S_IFMT == S_IFIFO ? $0.st_ino : nil }
  }

  private static func status(of descriptor: Int32) -> stat? {
    var status = stat()
    return fstat(descriptor, &status) == 0 ? status : nil
  }
}
