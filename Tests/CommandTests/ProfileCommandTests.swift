import TapCards
import TapTestSupport
import Testing

@Suite struct ProfileCommandTests {
  @Test(arguments: BuiltInCard.all.map(\.name))
  func aPrintedProfileBehavesAsItsBuiltInCard(name: String) async throws {
    try await blocking {
      let tapbridge = try Tapbridge()
      let printed = try tapbridge.directory.write("card.json", tapbridge.run(["cards", "show", name]).output)
      // Keys and challenges are random, and a signature's length varies, so headers and SW1 are compared.
      let taps = try [name, printed].map { card in
        try tapbridge.run(["demo", card, "--json"]).events("apdu").map {
          [$0["command"]?.prefix(8), $0["sw"]?.prefix(2)]
        }
      }
      #expect(taps[0].count > 1 && taps[0] == taps[1])
    }
  }

  @Test func aScriptPassesAgainstAProfileOverTheVirtualChip() async throws {
    try await blocking {
      let tapbridge = try Tapbridge()
      let (card, reader) = try tapbridge.startOnVirtualChip(["emulate", Places.fixture("Profiles/format-1.json")])
      let result = try tapbridge.run([
        "tap", "script", Places.fixture("Scripts/format-1.apdu"), "--reader", reader, "--json",
      ])
      #expect(result.status == 0, "\(result.errors)")
      #expect(try result.events("result").map { $0["checked"] } == ["13"])
      #expect(try card.stop().events("fault").map { $0["name"] } == ["second read", "leave"])
    }
  }

  @Test func aWrongAnswerExitsOneWithTheDifference() async throws {
    try await blocking {
      let tapbridge = try Tapbridge()
      let (card, reader) = try tapbridge.startOnVirtualChip(["emulate"])
      let script = try tapbridge.directory.write("door.apdu", "# No such applet.\n00A4040005F001020304 => 90 00\n")
      let result = try tapbridge.run(["tap", "script", script, "--reader", reader, "--json"])
      #expect(result.status == 1)
      for part in ["door.apdu:2: ", "expected  90 00", "received  6A 82"] { #expect(result.errors.contains(part)) }
      #expect(try result.events("result").map { $0["line"] } == ["2"])
      try card.stop()
    }
  }

  /// The devices cannot be opened, which would exit 1.
  @Test func aMistakeExitsTwoBeforeTheDeviceIsTouched() async throws {
    try await blocking {
      let tapbridge = try Tapbridge()
      let device = "pn532_uart:\(tapbridge.directory.path)/none"
      let profile = try tapbridge.directory.write("a.json", "{ \"format\": 1,\r\n  \"aplets\": [] }")
      let script = try tapbridge.directory.write("a.apdu", "00 A4 04 00\r\n00 BO")
      for (arguments, place) in [
        (["emulate", profile, "--device", device], "\(profile):2:3: expected"), (["demo", profile], "\(profile):2:3"),
        (["credential", "provision", profile, "--name", "a"], "\(profile):2:3"),
        (["tap", "script", script, "--reader", device], "\(script):2:5: expected a hex digit"),
      ] {
        let result = try tapbridge.run(arguments)
        #expect(result.status == 2 && result.output.isEmpty && result.errors.contains(place), "\(result.errors)")
      }
    }
  }

  @Test func aStoredCredentialOutlivesItsProfile() async throws {
    try await blocking {
      let tapbridge = try Tapbridge()
      let text = #"{"format":1,"applets":[{"type":"scripted","aid":"F001020304","rules":[],"otherwise":"07 9000"}]}"#
      let profile = try tapbridge.directory.write("a.json", [0xFF, 0xFE] + text.utf8.flatMap { [$0, 0] })
      #expect(try tapbridge.run(["credential", "provision", profile, "--name", "door"]).status == 0)
      try tapbridge.directory.write("a.json", "")
      let result = try tapbridge.run(["credential", "wired", "door"], input: "00A4040005F001020304\n80010000\n")
      #expect(result.lines == ["9000", "079000"], "\(result.errors)")
    }
  }

  @Test(arguments: ["vpcd:", "vpcd:0", "vpcd:65536", "vpcd:localhost:1"])
  func vpcdTakesAPortAndNoHost(device: String) async throws {
    let result = try await blocking { try Tapbridge().run(["emulate", "--device", device]) }
    #expect(result.status == 2 && result.errors.contains("expected vpcd or vpcd:PORT"), "\(result.errors)")
  }
}
