import TapEngine

/// A device that needs no more than a lock on its node, if it has one: a PN532 on I2C or SPI, or a mere reader.
final class PlainAttachment: Attachment {
  let name: String
  let driver: NFCDriver
  private let path: String?
  private var lock: NodeLock?

  init(_ connstring: Connstring, driver: NFCDriver) {
    (name, self.driver, path) = (connstring.text, driver, connstring.path)
  }

  var isPresent: Bool { path.map(SystemRoot.live.exists) ?? true }

  func open() throws(DeviceError) -> any NFCHandle {
    if let path { lock = try NodeLock(path) }
    // A command that a killed run left pending may cost the first attempt.
    if let handle = LibNFCHandle(name) ?? LibNFCHandle(name) { return handle }
    lock.take()?.release()
    let advice =
      driver.isPluggable
      ? "check that it is plugged in, and that this libnfc was built with \(driver.name)"
      : "check the wiring and the board's mode switches, then switch its power off and on"
    throw DeviceError(.unavailable, "nothing answers at \(name.escapedForTerminal); \(advice)")
  }

  func close(_ handle: any NFCHandle) {
    handle.close()
    lock.take()?.release()
  }
}
