import TapEngine

extension Device {
  /// The device that `--device` would name: `vpcd[:PORT]`, a libnfc connstring, or nil for libnfc's own choice.
  ///
  /// A name that makes no sense fails when the device is opened. The virtual chip comes from TapLoopback instead.
  public static func named(_ name: String?, options: DeviceOptions = DeviceOptions()) -> Device {
    guard let name else { return .libnfc(nil, options: options) }
    if let mistake = mistake(inName: name) {
      return Device { _ throws(DeviceError) in throw DeviceError(.unsupported, mistake) }
    }
    return name == "vpcd" ? .vpcd() : vpcdPort(in: name).map(vpcd) ?? .libnfc(name, options: options)
  }

  /// What is wrong with `name`, as far as that shows without opening anything.
  package static func mistake(inName name: String) -> String? {
    guard name.hasPrefix(vpcdPrefix), vpcdPort(in: name) == nil else { return nil }
    return "expected vpcd or vpcd:PORT, from 1 to 65535, found '\(name)'; the reader must be on this machine"
  }

  private static var vpcdPrefix: String { "vpcd:" }

  private static func vpcdPort(in name: String) -> UInt16? {
    guard name.hasPrefix(vpcdPrefix), let port = UInt16(name.dropFirst(vpcdPrefix.count)), port > 0 else { return nil }
    return port
  }
}
