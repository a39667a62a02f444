import CTapNFC
import Glibc

/// Takes the place of libusb-0.1's `usb_bulk_read`, through which libnfc reads a USB reader in passes of 200 ms.
///
/// In Debian's build, a reply that is collected just after a pass's deadline is thrown away, and the call then waits
/// without end for a transfer that is already over. That would strike one tap in a few hundred. The kernel's own
/// blocking read has no such gap, and does not poll. The dynamic linker binds libnfc to this definition.
@_cdecl("usb_bulk_read")
package func bulkRead(
  _ handle: UnsafeMutableRawPointer, _ endpoint: Int32, _ bytes: UnsafeMutableRawPointer?, _ capacity: Int32,
  _ timeout: Int32
) -> Int32 {
  // The handle begins with the device node's descriptor. That of libusb-compat, which needs no cure, does not.
  let length = tap_usbfs_bulk_read(handle.load(as: Int32.self), endpoint, bytes, capacity, timeout)
  guard length == -EBADF || length == -ENOTTY, let libusbBulkRead else { return length }
  return libusbBulkRead(handle, endpoint, bytes, capacity, timeout)
}

private typealias BulkRead =
  @Sendable @convention(c) (UnsafeMutableRawPointer, Int32, UnsafeMutableRawPointer?, Int32, Int32) -> Int32

/// -1 is `RTLD_NEXT`, which Glibc's module hides.
private let libusbBulkRead: BulkRead? = dlsym(UnsafeMutableRawPointer(bitPattern: -1), "usb_bulk_read").map {
  unsafeBitCast($0, to: BulkRead.self)
}
