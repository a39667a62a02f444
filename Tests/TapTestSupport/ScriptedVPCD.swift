import Glibc
import TapISO7816
import TapPlatform

/// vpcd's end of the socket, played by a test on a free loopback port. One thread uses it, and its calls block.
package final class ScriptedVPCD {
  package private(set) var port: UInt16 = 0
  private let listener: Descriptor
  private var connection: Descriptor?

  /// The `--device` that reaches it.
  package var device: String { "vpcd:\(port)" }

  /// Takes a port. Until it listens, connections to that port are refused.
  package init(isListening: Bool = true) throws {
    listener = Descriptor(
      try Descriptor.retrying { socket(AF_INET, Int32(SOCK_STREAM.rawValue | SOCK_CLOEXEC.rawValue), 0) })
    var address = sockaddr_in()
    address.sin_family = sa_family_t(AF_INET)
    address.sin_addr.s_addr = UInt32(0x7F00_0001).bigEndian
    var size = socklen_t(MemoryLayout<sockaddr_in>.size)
    _ = try Descriptor.retrying { [listener] in
      withUnsafeMutablePointer(to: &address) { pointer in
        pointer.withMemoryRebound(to: sockaddr.self, capacity: 1) {
          bind(listener.rawValue, $0, size) < 0 ? -1 : getsockname(listener.rawValue, $0, &size)
        }
      }
    }
    port = UInt16(bigEndian: address.sin_port)
    // vpcd's own queue has this length.
    if isListening { _ = try Descriptor.retrying { listen(listener.rawValue, 0) } }
  }

  deinit {
    hangUp()
    listener.close()
  }

  /// Waits for a card, and looks at it once as pcscd does. Gives its ATR.
  @discardableResult
  package func acceptCard() throws -> [UInt8] {
    hangUp()
    try awaitInput(on: listener)
    let accepted = try Descriptor.retrying { accept(listener.rawValue, nil, nil) }
    _ = fcntl(accepted, F_SETFD, FD_CLOEXEC)
    connection = Descriptor(accepted)
    return try bytes(exchange("04") ?? "")
  }

  package func hangUp() {
    guard let connection = connection.take() else { return }
    // Closing is not enough if another test's child inherited the socket just as it was accepted.
    shutdown(connection.rawValue, Int32(SHUT_RDWR))
    connection.close()
  }

  package func powerOn() throws { try send([0x01]) }

  package func powerOff() throws { try send([0x00]) }

  package func reset() throws { try send([0x02]) }

  /// Sends one message, with the length and the payload apart as Debian's vpcd does.
  package func send(_ payload: [UInt8]) throws {
    try write([UInt8](bigEndian: payload.count, count: 2))
    try write(payload)
  }

  /// Sends bytes with no framing.
  package func write(_ bytes: [UInt8]) throws {
    signal(SIGPIPE, SIG_IGN)
    try connection?.write(bytes)
  }

  /// Sends a command in hex and gives the answer in hex, or nil when the card hangs up instead.
  @discardableResult
  package func exchange(_ command: String) throws -> String? {
    try send(bytes(command))
    return try receive()?.hex
  }

  /// The card's next message, or nil when it has hung up.
  package func receive() throws -> [UInt8]? { try read(2).flatMap { try read($0.bigEndianValue) } }

  private func read(_ count: Int) throws -> [UInt8]? {
    var bytes: [UInt8] = []
    while bytes.count < count, let connection {
      try awaitInput(on: connection)
      guard let piece = try? connection.read(upTo: count - bytes.count), !piece.isEmpty else { return nil }
      bytes += piece
    }
    return bytes
  }

  private func awaitInput(on descriptor: Descriptor) throws {
    guard Descriptor.poll([(descriptor, POLLIN)], timeout: Subprocess.patience)[0] != 0 else {
      throw TestFailure("the card sent nothing to \(device)")
    }
  }
}
