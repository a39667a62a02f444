import TapEngine

private let missing: DeviceError = DeviceError(.unavailable, "this build has no link to a device")

extension Device {
  static func named(_ name: String?, options: DeviceOptions) -> Device {
    Device { _ throws(DeviceError) in throw missing }
  }
  static func libnfc(_ name: String?, options: DeviceOptions) -> Device { named(name, options: options) }
}

final class VirtualBench: Sendable {
  let cardConnstring: String = ""
  let readerConnstring: String = ""
  var device: Device { .named(nil, options: DeviceOptions()) }
  init() throws { throw missing }
  func makeReader() throws -> any CardReader { throw missing }
}

final class NFCReader: CardReader, Sendable {
  init(connstring: String?, patience: Duration?) throws { throw missing }
  func connect() throws { throw missing }
  func transmit(_ frame: [UInt8]) throws -> [UInt8] { throw missing }
  func disconnect() {}
  func cancel() {}
}
