import CTapNFC
import Glibc
import TapEngine
import TapPlatform

/// A device in the real libnfc. See ``NFCHandle`` for which thread may call what.
final class LibNFCHandle: NFCHandle, @unchecked Sendable {
  /// Room for the longest APDU and a status byte: libnfc joins the pieces of a chained frame in the caller's buffer.
  private static var capacity: Int { 65_545 }

  let lastWords: AbortNotice
  private let device: OpaquePointer
  private let buffer: UnsafeMutablePointer<UInt8> = .allocate(capacity: LibNFCHandle.capacity)
  private let waits: UARTWaits?
  private let driver: NFCDriver?

  /// Opens `connstring`, which must be verified and locked. `port` is our own descriptor of a PN532's serial port.
  init?(_ connstring: String, port: SerialPort? = nil) {
    guard let device = Library.open(connstring) else {
      buffer.deallocate()
      return nil
    }
    self.device = device
    driver = NFCDriver.named(String(connstring.prefix { $0 != ":" }))
    waits = port.flatMap { UARTWaits(of: device, port: $0) }
    lastWords = AbortNotice(device: connstring)
  }

  func close() {
    nfc_close(device)
    buffer.deallocate()
  }

  func set(_ property: nfc_property, to value: Bool) throws(NFCError) {
    try call { nfc_device_set_property_bool(device, property, value) }
  }

  func idle() throws(NFCError) { try call { nfc_idle(device) } }

  func initTarget(as identity: CardIdentity, timeout: Int32) throws(NFCError) {
    var card = nfc_target()
    card.nm = nfc_modulation(nmt: NMT_ISO14443A, nbr: NBR_UNDEFINED)
    card.nti.nai.abtAtqa = (PICC.atqa.high, PICC.atqa.low)
    card.nti.nai.btSak = PICC.sak
    card.nti.nai.szUidLen = 4
    withUnsafeMutableBytes(of: &card.nti.nai.abtUid) { $0.copyBytes(from: [0x08] + identity.uid) }
    // libnfc wants an ATS from T0 on, and takes only the historical bytes from it. A T0 of zero puts them next.
    card.nti.nai.szAtsLen = 1 + identity.historicalBytes.count
    withUnsafeMutableBytes(of: &card.nti.nai.abtAts) { $0.copyBytes(from: [0x00] + identity.historicalBytes) }
    try call { nfc_target_init(device, &card, buffer, Self.capacity, timeout) }
  }

  func receiveBytes(timeout: Int32) throws(NFCError) -> [UInt8] {
    bytes(try call { tap_nfc_receive(device, buffer, Self.capacity, timeout) })
  }

  func sendBytes(_ frame: [UInt8], timeout: Int32) throws(NFCError) {
    try call { tap_nfc_send(device, frame, frame.count, timeout) }
  }

  func initInitiator() throws(NFCError) { try call { nfc_initiator_init(device) } }

  func selectCard() throws(NFCError) -> UInt8? {
    if let waiting = driver?.waiting, waiting.expires {
      // libnfc's own poll waits only 100 ms for an ACR122U, and a later reply puts every other one out of step.
      // InListPassiveTarget gives the count of cards, and then the first one's number, ATQA and SAK.
      return try transceive([0x4A, 0x01, 0x00], timeout: waiting.timeout).dropFirst(4).first
    }
    var card = nfc_target()
    let count = try call { tap_nfc_select(device, nfc_modulation(nmt: NMT_ISO14443A, nbr: NBR_106), &card) }
    return count > 0 ? card.nti.nai.btSak : nil
  }

  func exchangeBytes(_ frame: [UInt8], timeout: Int32) throws(NFCError) -> [UInt8] {
    bytes(try call { tap_nfc_exchange(device, frame, frame.count, buffer, Self.capacity, timeout) })
  }

  func deselectCard() throws(NFCError) { try call { nfc_initiator_deselect_target(device) } }

  func transceive(_ command: [UInt8], timeout: Int32) throws(NFCError) -> [UInt8] {
    // The I2C driver acts on the last call's error, which only a public call clears. This one sends nothing.
    nfc_device_set_property_bool(device, NP_EASY_FRAMING, true)
    // libnfc reads the status even when no reply came, and asks for a chained frame's next piece with two bytes.
    buffer[0] = 0
    let padded = command.count > 1 ? command : command + [0]
    do {
      return bytes(try call { pn53x_transceive(device, padded, command.count, buffer, Self.capacity, timeout) })
    } catch {
      throw NFCError(error.code, status: error.isChipStatus ? buffer[0] & 0x3F : nil)
    }
  }

  func writeRegister(_ address: UInt16, mask: UInt8, value: UInt8) throws(NFCError) {
    try call { pn53x_write_register(device, address, mask, value) }
  }

  func abort() {
    guard let waits else {
      nfc_abort_command(device)
      return
    }
    waits.abort()
  }

  func breakWait() { if let waits { waits.cutLine() } else { abort() } }

  func recoverFromAborts() {
    waits?.restore()
    // SPI looks at the flag only while the chip is not ready, so a quick command cannot be relied on to use it up.
    if driver == .i2c || driver == .spi { tap_nfc_clear_abort_flag(device) }
  }

  @discardableResult
  private func call(_ body: () -> Int32) throws(NFCError) -> Int {
    let result = lastWords.standBy(during: body)
    guard result >= 0 else { throw NFCError(NFCError.Code(rawValue: result) ?? .software) }
    return Int(result)
  }

  private func bytes(_ count: Int) -> [UInt8] { Array(UnsafeBufferPointer(start: buffer, count: count)) }
}

/// libnfc's state that the whole process shares.
private enum Library {
  /// One context lasts as long as the process: `nfc_init` writes the environment, and `nfc_exit` frees the list of
  /// drivers under every other context.
  nonisolated(unsafe) private static let context: OpaquePointer? = {
    // Its errors reach the user in our words, and most of what it logs as one is part of a normal tap.
    if !NFCConfiguration().setsLogLevel { setenv("LIBNFC_LOG_LEVEL", "0", 1) }
    var context: OpaquePointer?
    nfc_init(&context)
    return context
  }()

  /// Opening a USB device rebuilds libusb-0.1's one list of devices.
  private static let usbList: Monitor<Void> = Monitor(())

  static func open(_ connstring: String) -> OpaquePointer? {
    guard let context else { return nil }
    let opened =
      USBSelector.applies(to: connstring)
      ? usbList.withLock { _ in nfc_open(context, connstring) } : nfc_open(context, connstring)
    guard let device = opened else { return nil }
    // The PN532 drivers ignore a failure in the last steps of opening, and later assert that there was none.
    var modulations: UnsafePointer<nfc_modulation_type>?
    nfc_device_get_supported_modulation(device, N_INITIATOR, &modulations)
    if modulations == nil { nfc_close(device) }
    return modulations == nil ? nil : device
  }
}
