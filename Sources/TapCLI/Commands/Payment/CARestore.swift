import TapCards
import TapPlatform
import TapStore

extension Command {
  static let caRestore: Command = Command(
    name: "ca restore", summary: "Take the test CA and the badge root from a backup",
    operands: [Operand(name: "FILE", isOptional: true, completion: .file)],
    details: """
      Without FILE, or with '-', it reads standard input. If the store holds other keys, nothing changes unless you
      give --force.
      """,
    options: [replaceKeys],
    examples: ["tapbridge ca restore team-ca.json", "tapbridge ca restore team-ca.json --force"]
  ) { arguments in
    let keys = try CommandFailure.blamingInput { try backup(at: arguments.operands.first ?? "-") }.keysByName
    let others = try StoredKeyRing().write(keys, replacing: arguments.has(replaceKeys)).joined(separator: ", ")
    guard others.isEmpty || arguments.has(replaceKeys) else {
      throw CommandFailure(
        .failure,
        "the store holds other keys (\(others)), so nothing was restored.\n"
          + "Save them with 'tapbridge ca backup FILE' if a reader or a credential uses them, then add --force.")
    }
    Console.print("Restored \(keys.keys.sorted().joined(separator: ", ")).")
    if !others.isEmpty {
      Console.diagnose(
        "replaced \(others). Load the new keys into your readers, and provision the cards that they sign anew")
    }
  }

  private static let replaceKeys: Option = Option("--force", help: "Replace keys that differ from the backup's")

  private static func backup(at path: String) throws -> CABackup {
    guard path == "-" else { return try CABackup(bytes: CABackup.format.read(path), file: path) }
    guard !Descriptor.standardInput.isTerminal else {
      throw CommandFailure(.usage, "name the backup's file, or pipe it in: tapbridge ca restore FILE")
    }
    do {
      return try CABackup(bytes: Files.read(.standardInput, limit: 1 << 20), file: "standard input")
    } catch let error as SystemError {
      throw CommandFailure(.usage, "cannot read the backup from standard input: \(error)")
    }
  }
}
