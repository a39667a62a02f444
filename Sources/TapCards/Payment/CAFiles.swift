import TapApplets
import TapCrypto
import TapPlatform

/// The test CA's private keys as a file, by which a team shares one CA.
package struct CABackup {
  package static let format: InputFormat = InputFormat(name: "CA backup", mebibytes: 1)

  private let keys: [(slot: TestCA.Slot, pkcs8: [UInt8])]

  package init(of authority: TestCA) throws { keys = try authority.privateKeys().map { ($0.slot, try $0.key.pkcs8()) } }

  /// Reads a backup, and checks that each key is whole.
  package init(bytes: [UInt8], file: String) throws(InputError) {
    let node = try ProfileSyntax.parse(Self.format.text(of: bytes, file: file), file: file, kind: "CA backup")
    let root = ProfileValue(node: node, file: file, keyPath: "")
    if let format = try root.members().first(where: { $0.key == "format" })?.value,
      let number = try? format.integer(in: 2...Int.max)
    {
      throw format.mistake("expected format 1, found \(number), which needs a newer TapBridge")
    }
    let backup = try root.object(keys: ["format", "kind", "keys"])
    let format = try backup.required("format")
    guard (try? format.integer(in: 1...1)) != nil else { throw format.mistake("expected the number 1, without quotes") }
    _ = try backup.required("kind").choice([Self.kind]) { $0 }
    var keys: [(slot: TestCA.Slot, pkcs8: [UInt8])] = []
    for value in try backup.required("keys").array(count: 1...TestCA.Slot.all.count) {
      let key = try Self.key(from: value)
      guard !keys.contains(where: { $0.slot == key.slot }) else { throw value.mistake("expected each key once") }
      keys.append(key)
    }
    self.keys = keys
  }

  /// The keys by their names in a key ring.
  package var keysByName: [String: [UInt8]] { Dictionary(keys.map { ($0.slot.name, $0.pkcs8) }) { first, _ in first } }

  package var text: String {
    let entries = keys.map { slot, pkcs8 -> JSON in
      ["rid": .string(slot.rid.hex), "index": .string([slot.index].hex), "privateKey": .string(pkcs8.hex)]
    }
    return (["format": .integer(1), "kind": .string(Self.kind), "keys": .array(entries)] as JSON).indented
  }

  private static let kind: String = "tapbridge-test-ca"

  private static func key(from value: ProfileValue) throws(InputError) -> (slot: TestCA.Slot, pkcs8: [UInt8]) {
    let entry = try value.object(keys: ["rid", "index", "privateKey"])
    let (rid, index) = try (entry.required("rid").hex(count: 5), entry.required("index").hex(count: 1))
    guard let slot = TestCA.Slot.all.first(where: { $0.rid == rid && [$0.index] == index }) else {
      throw value.mistake("expected RID A000000003 or A000000004 and index E1 to E3, found \(rid.hex) and \(index.hex)")
    }
    let written = try entry.required("privateKey")
    let der = try written.hex(count: 1...4096)
    do {
      let key = try RSAPrivateKey(pkcs8: der)
      guard key.publicKey.modulus.count * 8 == slot.bits, key.publicKey.modulus[0] >= 0x80 else {
        throw CardError("index \(index.hex) is for keys of \(slot.bits) bits")
      }
      try PrivateKey.rsa(key).validate()
      return (slot, try key.pkcs8())
    } catch {
      throw written.mistake("expected the key as 'ca backup' wrote it, found a damaged one (\(error))")
    }
  }
}

extension [CAPublicKey] {
  /// Reads a table of keys as `ca export --json` prints it.
  package init(path: String) throws(InputError) {
    let format = InputFormat(name: "CA key table", mebibytes: 1)
    let text = try format.text(of: format.read(path), file: path)
    let node = try ProfileSyntax.parse(text, file: path, kind: "table from 'ca export --json'", opening: "[")
    let root = ProfileValue(node: node, file: path, keyPath: "")
    self = try root.array().map { value throws(InputError) in
      try value.placingErrors {
        let entry = try value.object(keys: ["rid", "index", "modulus", "exponent", "checksum"])
        let key = try CAPublicKey(
          rid: entry.required("rid").hex(count: 5), index: entry.required("index").hex(count: 1)[0],
          key: RSAPublicKey(modulus: entry.required("modulus").hex(), exponent: entry.required("exponent").hex()))
        if let checksum = entry["checksum"], try checksum.hex(count: 20) != key.checksum {
          throw checksum.mistake("expected \(key.checksum.hex), the checksum of this entry; export the key again")
        }
        return key
      }
    }
  }

  package var json: JSON {
    .array(
      map { entry in
        [
          "rid": .string(entry.rid.hex), "index": .string([entry.index].hex), "modulus": .string(entry.key.modulus.hex),
          "exponent": .string(entry.key.exponent.hex), "checksum": .string(entry.checksum.hex),
        ]
      })
  }
}
