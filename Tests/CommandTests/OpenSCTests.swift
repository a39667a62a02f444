import TapTestSupport
import Testing

/// OpenSC's PIV driver uses a badge through pcscd, and OpenSSL checks what comes of it.
struct OpenSCTests {
  private final class Desk {
    private let tapbridge: Tapbridge
    private let pcscd: PCSCDaemon
    private let card: Subprocess

    /// The card is the built-in badge, or one with these `keys`.
    init(keys: String? = nil) throws {
      (tapbridge, pcscd) = try (Tapbridge(), PCSCDaemon())
      let files = tapbridge.directory
      try files.write("root.pem", tapbridge.run(["badge", "root"]).output)
      try files.write("message", "Open the door.")
      try files.write("management.key", Array(repeating: "01:02:03:04:05:06:07:08", count: 3).joined(separator: ":"))
      let profile = try keys.map {
        try files.write("badge.json", #"{ "format": 1, "applets": [{ "type": "badge", "keys": \#($0) }] }"#)
      }
      card = try pcscd.insert(
        [Places.tapbridge, "emulate", profile ?? "badge", "--device", "vpcd"], environment: tapbridge.environment)
    }

    /// Runs a command line, which must succeed, in the folder with the files.
    @discardableResult
    func run(_ line: String) throws -> String {
      let words = line.split(separator: " ").map(String.init)
      let folder = tapbridge.directory.path
      let result = try pcscd.run(
        [Judge.program("env"), "-C", folder, Judge.program(words[0])] + words.dropFirst(),
        environment: ["HOME": folder, "XDG_CACHE_HOME": folder, "PIV_EXT_AUTH_KEY": "management.key"])
      guard result.status == 0 else { throw TestFailure("\(line):\n\(result.output)\(result.errors)") }
      return result.output
    }

    /// Leaves the public key of the object `id` in `key.pem`, once its certificate leads to the exported root.
    func fetchKey(id: String) throws {
      try run("pkcs11-tool --read-object --type cert --id \(id) --output-file certificate.der")
      try run("openssl verify -CAfile root.pem certificate.der")
      try run("openssl x509 -in certificate.der -pubkey -noout -out key.pem")
    }

    func signAndVerify(id: String, mechanism: String) throws -> String {
      try fetchKey(id: id)
      try run(
        "pkcs11-tool --sign --id \(id) --pin 123456 --mechanism \(mechanism) --signature-format openssl "
          + "--input-file message --output-file signature")
      return try run("openssl dgst -sha256 -verify key.pem -signature signature message")
    }
  }

  @Test(arguments: [("p256", "ECDSA-SHA256"), ("rsa2048", "SHA256-RSA-PKCS")])
  func itListsTheCertificatesAndSignsWithSlot9A(algorithm: String, mechanism: String) async throws {
    try await blocking {
      let desk = try Desk(keys: #"{ "9A": "\#(algorithm)" }"#)
      let listed = try desk.run("pkcs11-tool --list-objects --type cert")
      for use in ["PIV Authentication", "Digital Signature", "Key Management", "Card Authentication"] {
        #expect(listed.contains("Certificate for \(use)"))
      }
      #expect(try desk.signAndVerify(id: "01", mechanism: mechanism) == "Verified OK\n")
    }
  }

  @Test func itUsesTheOtherKeysTheCodesAndTheManagementKey() async throws {
    try await blocking {
      let desk = try Desk()
      #expect(try desk.signAndVerify(id: "02", mechanism: "SHA256-RSA-PKCS") == "Verified OK\n")

      try desk.fetchKey(id: "03")
      try desk.run("openssl genpkey -algorithm EC -pkeyopt ec_paramgen_curve:P-256 -out peer.pem")
      try desk.run("openssl pkey -in peer.pem -pubout -outform DER -out peer.der")
      try desk.run("openssl pkeyutl -derive -inkey peer.pem -peerkey key.pem -out expected")
      try desk.run(
        "pkcs11-tool --derive --id 03 --pin 123456 -m ECDH1-DERIVE --input-file peer.der --output-file secret")
      try desk.run("cmp expected secret")

      try desk.run("pkcs15-tool --unblock-pin --puk 12345678 --new-pin 654321")
      try desk.run("pkcs15-tool --change-pin --pin 654321 --new-pin 123456")
      #expect(throws: TestFailure.self) { try desk.run("pkcs15-tool --verify-pin --pin 654321") }

      let generated = try desk.run("piv-tool --admin M:9B:03 --send-apdu 00:47:00:9A:05:AC:03:80:01:11:00")
      #expect(generated.contains("SW1=0x90") && generated.contains("7F 49 43 86 41 04"))
    }
  }
}
