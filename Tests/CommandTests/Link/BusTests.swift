import Glibc
import TapLoopback
import TapTestSupport
import Testing

/// The real binary through libnfc's real I2C and SPI drivers, with a preloaded library in the kernel's place.
@Suite struct BusTests {
  private static let drivers: [String] = ["pn532_i2c", "pn532_spi"]
  private static let modes: [[String]] = [[], ["--safe-mode"]]

  private func emulate(_ options: [String], driver: String, on rig: ChipOnAPort) throws -> Subprocess {
    let library = "\(rig.tapbridge.directory.path)/bus.so"
    let flags = ["-shared", "-fPIC", "-Wall", "-Wextra", "-Werror", "-o", library]
    let built = try Subprocess.run([try Judge.program("cc")] + flags + [Places.fixture("bus/pn532_bus.c")])
    guard built.status == 0 else { throw TestFailure(built.errors) }
    return try rig.emulate(options, driver: driver, environment: ["LD_PRELOAD": library])
  }

  @Test(arguments: drivers, modes) func theLargestFramesPassTapAfterTapAndASignalStopsTheWait(
    driver: String, options: [String]
  ) async throws {
    try await blocking {
      let rig = try ChipOnAPort()
      let card = try emulate(options, driver: driver, on: rig)
      let data = [UInt8](repeating: 0x5A, count: driver == "pn532_i2c" ? 252 - 5 : 255)
      #expect(try rig.tap(bytes("00 D6 00 02") + [UInt8(data.count)] + data) == bytes("90 00"))
      let answer = try rig.tap(bytes("00 B0 00 02 00"))
      #expect(answer.count == 258 && answer.starts(with: data))
      #expect(rig.chip.waitUntilArmed())
      let result = try card.stop(with: SIGINT)
      #expect(try result.status == 0 && result.errors == "" && result.events("warning").isEmpty)
      #expect(!rig.chip.isArmed)
    }
  }

  @Test(arguments: drivers, modes) func anAbortedReceiveNeitherCrashesNorEndsTheTap(driver: String, options: [String])
    async throws
  {
    try await blocking {
      let rig = try ChipOnAPort()
      let card = try emulate(options + ["--idle-timeout", "0.05"], driver: driver, on: rig)
      try rig.reader.connect()
      try card.nextEvent("timeout")
      while rig.chip.log.count(where: { $0.command == .tgGetData }) < 4, card.isRunning,
        !card.text().contains("deactivated")
      { usleep(10_000) }
      let result = try card.stop()
      #expect(try result.status == 0 && result.events("deactivated").map { $0["reason"] } == ["stopped"])
    }
  }

  @Test func aCommandBeyondWhatI2CCarriesCostsOnlyItsTap() async throws {
    try await blocking {
      let rig = try ChipOnAPort()
      let card = try emulate([], driver: "pn532_i2c", on: rig)
      let command = bytes("00 D6 00 02 FA") + [UInt8](repeating: 0x5A, count: 250)
      #expect(throws: ReaderError.cardLeft) { try rig.tap(command) }
      #expect(try card.nextEvent("warning")["message"]?.contains("252 bytes") == true)
      #expect(try card.nextEvent("deactivated")["reason"] == "rfError")
      #expect(try rig.tap() == bytes("00 90 00"))
    }
  }
}
