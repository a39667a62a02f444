import TapEngine

extension Device {
  /// A PN532 or an ACR122U, driven through libnfc.
  ///
  /// - Parameters:
  ///   - connstring: libnfc's name for the device, such as `pn532_uart:/dev/ttyUSB0` or `acr122_usb`. Nil takes the
  ///     device that `LIBNFC_DEVICE` or `/etc/nfc` names, or else the first free USB reader.
  ///   - options: How to drive the chip.
  /// - Returns: The device, which is opened when a bridge starts.
  public static func libnfc(_ connstring: String? = nil, options: DeviceOptions = DeviceOptions()) -> Device {
    Device { request throws(DeviceError) in
      let (attachment, handle) = try DeviceSearch(role: .card, options: options, warn: request.warn).open(connstring)
      return NFCLink(attachment: attachment, handle: handle, options: options, request: request)
    }
  }
}
