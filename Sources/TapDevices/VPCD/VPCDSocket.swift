import Glibc
import TapPlatform

/// A connection to vpcd, on the loopback address and no other. It is closed with this value.
final class VPCDSocket {
  let descriptor: Descriptor

  /// Blocks for at most half a second, and fails with `EINPROGRESS` if the listener's queue stays full.
  init(port: UInt16) throws(SystemError) {
    descriptor = Descriptor(
      try Descriptor.retrying { socket(AF_INET, Int32(SOCK_STREAM.rawValue | SOCK_CLOEXEC.rawValue), 0) })
    set(SO_SNDTIMEO, at: SOL_SOCKET, to: timeval(tv_sec: 0, tv_usec: 500_000))
    set(TCP_NODELAY, at: Int32(IPPROTO_TCP), to: Int32(1))

    var address = sockaddr_in()
    address.sin_family = sa_family_t(AF_INET)
    address.sin_port = port.bigEndian
    address.sin_addr.s_addr = UInt32(0x7F00_0001).bigEndian
    var size = socklen_t(MemoryLayout<sockaddr_in>.size)
    _ = try Descriptor.retrying {
      withUnsafeMutablePointer(to: &address) { pointer in
        pointer.withMemoryRebound(to: sockaddr.self, capacity: 1) {
          connect(descriptor.rawValue, $0, size) < 0 ? -1 : getsockname(descriptor.rawValue, $0, &size)
        }
      }
    }
    // vpcd's ports lie among those that Linux hands out, so with no listener a socket can connect to itself.
    guard address.sin_port != port.bigEndian else {
      set(SO_LINGER, at: SOL_SOCKET, to: linger(l_onoff: 1, l_linger: 0))
      throw SystemError(code: ECONNREFUSED)
    }
  }

  deinit { descriptor.close() }

  /// Call before each wait. Debian's vpcd writes the length and the payload apart, so the payload would otherwise
  /// wait 40 ms for our delayed acknowledgement. Linux forgets the option as it goes.
  func acknowledgeAtOnce() { set(TCP_QUICKACK, at: Int32(IPPROTO_TCP), to: Int32(1)) }

  /// Fails, rather than blocks for long, when the other end has stopped reading.
  func send(_ bytes: [UInt8]) throws(SystemError) {
    var rest = bytes[...]
    while !rest.isEmpty {
      rest = rest.dropFirst(
        try Descriptor.retrying {
          rest.withUnsafeBytes { Glibc.send(descriptor.rawValue, $0.baseAddress, $0.count, Int32(MSG_NOSIGNAL)) }
        })
    }
  }

  private func set<Value: BitwiseCopyable>(_ option: Int32, at level: Int32, to value: Value) {
    _ = withUnsafeBytes(of: value) {
      setsockopt(descriptor.rawValue, level, option, $0.baseAddress, socklen_t($0.count))
    }
  }
}
