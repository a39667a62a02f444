import TapDevices
import TapLoopback

extension Device {
  static func named(_ name: String?, options: DeviceOptions) -> Device { .libnfc(name, options: options) }
}
