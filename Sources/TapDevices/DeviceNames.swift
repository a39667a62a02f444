import TapEngine

extension Device {
  /// The device that `--device` would name: `vpcd[:PORT]`, a libnfc connstring, or nil for libnfc's own choice.
  ///
  /// A name that makes no sense fails when the device is opened. The virtual chip comes from TapLoopback instead.
  public static func named(_ name: String?, options: DeviceOptions = DeviceOptions()) -> Device {
    guard let name, name == "vpcd" || name.hasPrefix("vpcd:") else { return .libnfc(name, options: options) }
    if name == "vpcd" { return .vpcd() }
    if let port = UInt16(name.dropFirst("vpcd:".count)), port > 0 { return .vpcd(port: port) }
    return Device { _ throws(DeviceError) in
      throw DeviceError(
        .unsupported, "expected vpcd or vpcd:PORT, from 1 to 65535, found '\(name)'; the reader must be on this machine"
      )
    }
  }
}
