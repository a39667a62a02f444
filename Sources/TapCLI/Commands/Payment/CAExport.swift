import TapCards
import TapPlatform
import TapStore

extension Command {
  static let caExport: Command = Command(
    name: "ca export", summary: "Print the test CA's public keys, for a terminal's key table",
    details: "The keys are made on first use and kept in the store, so a terminal needs them loaded only once.",
    options: [exportAsJSON, exportRID],
    examples: ["tapbridge ca export", "tapbridge ca export --json --rid A000000004"]
  ) { arguments in
    let rid = try arguments.value(exportRID, expected: "the first 5 bytes of an AID, in hex") { text in
      (try? [UInt8](hex: text)).flatMap { $0.count == 5 ? $0 : nil }
    }
    let keys = try TestCA(keyRing: StoredKeyRing()).publicKeys(rid: rid)
    Console.print(arguments.has(exportAsJSON) ? keys.json.line : keys.map(\.table).joined(separator: "\n\n"))
  }

  private static let exportAsJSON: Option = Option("--json", help: "Print a JSON array")
  private static let exportRID: Option = Option(
    "--rid", value: "HEX", help: "Print the keys for this RID alone, which may be one of your own")
}

extension CAPublicKey {
  fileprivate var table: String {
    let rows: KeyValuePairs<String, String> = [
      "RID": rid.hex, "Index": [index].hex, "Algorithm": "01 (RSA)", "Hash": "01 (SHA-1)",
      "Length": "\(key.modulus.count) bytes (\(key.modulus.count * 8) bits)", "Modulus": key.modulus.hex,
      "Exponent": key.exponent.hex, "Checksum": checksum.hex,
    ]
    return rows.map { "\($0.padded(to: 10)) \($1)" }.joined(separator: "\n")
  }
}
