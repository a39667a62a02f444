import TapApplets
import TapPlatform

/// The sole right to run, install or delete one credential. Any thread may use it, and its calls block.
package final class CredentialLease: CardStorage {
  /// The credential as it was when the lease was taken.
  package let record: CredentialRecord
  private let store: Store
  private let isHeld: Monitor<Bool> = Monitor(true)

  init(_ record: CredentialRecord, in store: Store) throws(StoreError) {
    guard try store.locks.take(record.row) else {
      throw StoreError(
        .busy,
        "the credential '\(record.name.escapedForTerminal)' is in use by another process or session; "
          + "stop that one, or wait for it")
    }
    (self.record, self.store) = (record, store)
  }

  deinit { release() }

  /// Lets others have the credential. Nothing can be written through this lease afterwards.
  package func release() {
    isHeld.withLock { if exchange(&$0, with: false) { store.locks.release(record.row) } }
  }

  /// The credential's profile, if it has one, and the memory of each of its applets.
  package func load() throws(StoreError) -> (profile: String?, image: CardImage) {
    let id = Database.Value.integer(record.row)
    let contents = try store.read { database throws(StoreError) in
      try database.require(record)
      let profile = try database.rows("SELECT text, checksum FROM profiles WHERE credential = ?", id) {
        row throws(StoreError) in
        String(decoding: try database.checkedValue(named: "profile", in: row, at: 0), as: UTF8.self)
      }
      let applets = try database.rows("SELECT aid FROM applets WHERE credential = ?", id) { row throws(StoreError) in
        let aid = try database.aid(in: row, at: 0)
        return (aid, try database.memory(of: aid, row: record.row))
      }
      return (profile.first, CardImage(applets) { $1 })
    }
    guard let contents else { throw StoreError(.missing, "the store has been removed") }
    return contents
  }

  /// Ends an installation: the whole of `image` and the state `installed` become durable together.
  package func finishInstalling(_ image: CardImage, instances: [AID]) throws(StoreError) {
    try write { database throws(StoreError) in
      for (aid, values) in image {
        try addApplet(aid, in: database)
        for (key, value) in values { try apply(MemoryChange(aid: aid, key: key, value: value), in: database) }
      }
      for (position, aid) in instances.enumerated() {
        try database.run(
          "INSERT OR REPLACE INTO applets VALUES (?, ?, ?)", .integer(record.row), .blob(aid.bytes), .integer(position))
      }
      try database.run("UPDATE credentials SET state = 'installed' WHERE id = ?", .integer(record.row))
    }
  }

  package func failInstalling(because reason: String) throws(StoreError) {
    guard !record.isTentative else { return try delete() }
    try write { database throws(StoreError) in
      try database.run(
        "UPDATE credentials SET state = 'failed', failure = ? WHERE id = ?", .text(reason), .integer(record.row))
    }
  }

  package func commit(_ changes: [MemoryChange]) throws(StoreError) {
    try write { database throws(StoreError) in
      // An app's catalog may have given the card another applet since it was provisioned.
      for aid in Set(changes.map(\.aid)) { try addApplet(aid, in: database) }
      for change in changes { try apply(change, in: database) }
    }
  }

  /// Removes the credential with its profile, memory and grants.
  package func delete() throws(StoreError) {
    try write { database throws(StoreError) in
      try database.run("DELETE FROM credentials WHERE id = ?", .integer(record.row))
    }
  }

  private func write(_ body: (Database) throws(StoreError) -> Void) throws(StoreError) {
    try isHeld.withLock { isHeld throws(StoreError) in
      guard isHeld else { throw StoreError(.busy, "the credential '\(record.name.escapedForTerminal)' was given up") }
      try store.write { database throws(StoreError) in
        try database.require(record)
        try body(database)
      }
    }
  }

  private func addApplet(_ aid: AID, in database: Database) throws(StoreError) {
    try database.run("INSERT OR IGNORE INTO applets VALUES (?, ?, NULL)", .integer(record.row), .blob(aid.bytes))
  }

  private func apply(_ change: MemoryChange, in database: Database) throws(StoreError) {
    let (id, aid, key) = (Database.Value.integer(record.row), Database.Value.blob(change.aid.bytes), change.key)
    guard let value = change.value else {
      return try database.run("DELETE FROM memory WHERE credential = ? AND aid = ? AND key = ?", id, aid, .text(key))
    }
    try database.run(
      """
      INSERT INTO memory VALUES (?, ?, ?, ?, ?)
      ON CONFLICT (credential, aid, key) DO UPDATE SET value = excluded.value, checksum = excluded.checksum
      """, id, aid, .text(key), .blob(value), .integer(StoreFormat.checksum(key, value)))
  }
}
