import TapPlatform

/// The tables of a store, and the checks that a file passes before it is used. docs/store.md describes them.
enum StoreFormat {
  static var version: Int { 1 }

  /// "TapB", in SQLite's header.
  private static var applicationID: Int { 0x5461_7042 }

  private static let tableNames: [String] = ["credentials", "profiles", "grants", "applets", "memory", "shared_keys"]

  /// A store up to this size is checked whole when it is opened. A larger one is checked where it is read, so that
  /// the cost of opening has a ceiling.
  private static var mostPagesToCheck: Int { 1024 }

  static func createTables(in database: Database) throws(StoreError) {
    try database.execute(
      script: """
        BEGIN;
        PRAGMA application_id = \(applicationID);
        PRAGMA user_version = \(version);
        CREATE TABLE credentials (
          id INTEGER PRIMARY KEY AUTOINCREMENT,
          identifier TEXT NOT NULL UNIQUE,
          name TEXT NOT NULL,
          owner TEXT NOT NULL,
          configuration TEXT NOT NULL,
          state TEXT NOT NULL CHECK (state IN ('pending', 'tentative', 'installed', 'failed')),
          failure TEXT);
        CREATE INDEX credentials_by_name ON credentials (name);
        CREATE INDEX tentative_credentials ON credentials (id) WHERE state = 'tentative';
        CREATE TABLE profiles (
          credential INTEGER PRIMARY KEY REFERENCES credentials ON DELETE CASCADE,
          text TEXT NOT NULL,
          checksum INTEGER NOT NULL);
        CREATE TABLE grants (
          credential INTEGER NOT NULL REFERENCES credentials ON DELETE CASCADE,
          app TEXT NOT NULL,
          PRIMARY KEY (credential, app)) WITHOUT ROWID;
        CREATE TABLE applets (
          credential INTEGER NOT NULL REFERENCES credentials ON DELETE CASCADE,
          aid BLOB NOT NULL,
          instance INTEGER,
          PRIMARY KEY (credential, aid)) WITHOUT ROWID;
        CREATE TABLE memory (
          credential INTEGER NOT NULL REFERENCES credentials ON DELETE CASCADE,
          aid BLOB NOT NULL,
          key TEXT NOT NULL,
          value BLOB NOT NULL,
          checksum INTEGER NOT NULL,
          UNIQUE (credential, aid, key));
        CREATE TABLE shared_keys (
          name TEXT NOT NULL UNIQUE,
          value BLOB NOT NULL,
          checksum INTEGER NOT NULL);
        COMMIT;
        """)
  }

  /// Refuses a file that is not a sound store of this version, and writes nothing to it.
  static func admit(_ database: Database) throws(StoreError) {
    try database.transaction(writing: false) { () throws(StoreError) in
      guard try database.integer("PRAGMA application_id") == applicationID else {
        throw database.damage("it is empty, or is not a TapBridge store")
      }
      try checkVersion(of: database)
      let tables = try database.rows("SELECT name FROM sqlite_master WHERE type = 'table'") { $0.text(0) }
      if let lost = tableNames.first(where: { !tables.contains($0) }) {
        throw database.damage("the table \(lost) is missing")
      }
      guard try database.integer("PRAGMA page_count") <= mostPagesToCheck else { return }
      let finding = try database.rows("PRAGMA quick_check(1)") { $0.text(0) }.joined()
      guard finding == "ok" else { throw database.damage(String(finding.split(separator: "\n").last ?? "")) }
    }
    // In WAL mode, FULL means one fsync for each commit. A short log keeps a checkpoint from holding up a tap.
    try database.execute(
      script: """
        PRAGMA synchronous = FULL; PRAGMA wal_autocheckpoint = 128; PRAGMA foreign_keys = ON;
        PRAGMA secure_delete = ON; PRAGMA cell_size_check = ON;
        """)
    database.trust(true)
  }

  static func checkVersion(of database: Database) throws(StoreError) {
    let found = try database.integer("PRAGMA user_version")
    if found < 1 { throw database.damage("it has no format version") }
    guard found > version else { return }
    database.trust(false)
    throw StoreError(
      .newer,
      "the store \(database.path.escapedForTerminal) has format \(found), which is newer than this release's "
        + "format \(version), and was left as it is; upgrade TapBridge, or set TAPBRIDGE_HOME to another folder")
  }

  /// 64-bit FNV-1a of a name and its value. SQLite checks its own structure, but not the bytes of a value.
  static func checksum(_ name: String, _ value: [UInt8]) -> Int {
    let hash = (Array(name.utf8) + value).reduce(0xCBF2_9CE4_8422_2325 as UInt64) {
      ($0 ^ UInt64($1)) &* 0x100_0000_01B3
    }
    return Int(truncatingIfNeeded: hash)
  }
}

extension Database {
  /// The value in `column`, if it agrees with the checksum in the next column.
  func checkedValue(named name: String, in row: Row, at column: Int32) throws(StoreError) -> [UInt8] {
    let value = row.blob(column)
    guard row.integer(column + 1) == StoreFormat.checksum(name, value) else {
      throw damage("the value '\(name)' does not match its checksum")
    }
    return value
  }
}
