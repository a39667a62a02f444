import FoundationEssentials
import TapApplets
import TapPlatform

/// What a new credential is made of.
package struct CredentialRequest: Sendable {
  package var name: String
  package var owner: String
  package var configuration: UUID
  /// The card as a profile, or nil for applets that only the app's catalog can supply.
  package var profile: String?
  /// Whether to refuse a name under which the owner can see a credential already.
  package var needsUniqueName: Bool = false
  /// Whether an installation that fails or is killed leaves no credential, instead of a failed one.
  package var isTentative: Bool = false
  /// The most credentials that the store may then hold.
  package var capacity: Int?

  package init(name: String, owner: String, configuration: UUID, profile: String?) {
    (self.name, self.owner, self.configuration, self.profile) = (name, owner, configuration, profile)
  }
}

extension Store {
  /// The credentials that `app` owns or was granted, oldest first.
  package func credentials(visibleTo app: String) throws(StoreError) -> [CredentialRecord] {
    try records(
      where: "owner = ?1 OR EXISTS (SELECT 1 FROM grants WHERE credential = id AND app = ?1)", .text(app))
  }

  /// The credentials called `name`, whoever owns them, oldest first.
  package func credentials(named name: String) throws(StoreError) -> [CredentialRecord] {
    try records(where: "name = ?", .text(name))
  }

  package func credential(_ identifier: UUID) throws(StoreError) -> CredentialRecord? {
    try records(where: "identifier = ?", .text(identifier.uuidString)).first
  }

  /// One applet's memory as last committed, whoever has the credential live. Nil when the credential is gone.
  package func memory(of aid: AID, in record: CredentialRecord) throws(StoreError) -> [String: [UInt8]]? {
    try read { database throws(StoreError) in
      try database.has(record) ? database.memory(of: aid, row: record.row) : nil
    } ?? nil
  }

  /// Adds a pending credential. It stays pending only as long as the lease is held.
  package func add(_ request: CredentialRequest) throws(StoreError) -> CredentialLease {
    var lease: CredentialLease?
    do {
      return try write { database throws(StoreError) in
        try removeAbandoned(from: database)
        try Self.checkRoom(for: request, in: database)
        let identifier = UUID()
        try database.run(
          "INSERT INTO credentials (identifier, name, owner, configuration, state) VALUES (?, ?, ?, ?, ?)",
          .text(identifier.uuidString), .text(request.name), .text(request.owner),
          .text(request.configuration.uuidString), .text(request.isTentative ? "tentative" : "pending"))
        let record = CredentialRecord(
          row: database.lastInsertedRow, isTentative: request.isTentative, identifier: identifier, name: request.name,
          owner: request.owner,
          configuration: request.configuration, state: .pending, grants: [])
        if let profile = request.profile {
          try database.run(
            "INSERT INTO profiles VALUES (?, ?, ?)", .integer(record.row), .text(profile),
            .integer(StoreFormat.checksum("profile", Array(profile.utf8))))
        }
        // The lock comes before the commit, so that nobody sees the row without it.
        let taken = try CredentialLease(record, in: self)
        lease = taken
        return taken
      }
    } catch {
      lease?.release()
      throw error
    }
  }

  /// Makes the caller the only one who has the credential live, until the lease is released or dropped.
  package func lease(_ record: CredentialRecord) throws(StoreError) -> CredentialLease {
    try CredentialLease(record, in: self)
  }

  /// Gives `app` user access to a credential, or takes it away.
  package func setAccess(of app: String, to record: CredentialRecord, granted: Bool) throws(StoreError) {
    try write { database throws(StoreError) in
      try database.require(record)
      try database.run(
        granted ? "INSERT OR IGNORE INTO grants VALUES (?, ?)" : "DELETE FROM grants WHERE credential = ? AND app = ?",
        .integer(record.row), .text(app))
    }
  }

  private func removeAbandoned(from database: Database) throws(StoreError) {
    for row in try database.rows("SELECT id FROM credentials WHERE state = 'tentative'", read: { $0.integer(0) })
    where try !locks.isHeld(row) {
      try database.run("DELETE FROM credentials WHERE id = ?", .integer(row))
    }
  }

  private static func checkRoom(for request: CredentialRequest, in database: Database) throws(StoreError) {
    if request.needsUniqueName,
      try database.credentials(where: "name = ?", .text(request.name))
        .contains(where: { $0.isVisible(to: request.owner) })
    {
      throw StoreError(
        .nameTaken,
        "there is a credential called '\(request.name.escapedForTerminal)' already; delete it, or choose another name")
    }
    if let capacity = request.capacity, try database.integer("SELECT count(*) FROM credentials") >= capacity {
      throw StoreError(.full, "the host has room for \(capacity) credentials; delete one, or raise its capacity")
    }
  }

  private func records(where condition: StaticString, _ value: Database.Value) throws(StoreError) -> [CredentialRecord]
  {
    func find(_ condition: StaticString, _ value: Database.Value) throws(StoreError) -> [CredentialRecord] {
      try read { database throws(StoreError) in try database.credentials(where: condition, value) } ?? []
    }
    var records: [CredentialRecord] = []
    for record in try find(condition, value) {
      guard record.state == .pending, try !locks.isHeld(record.row) else {
        records.append(record)
        continue
      }
      // Nobody is installing it. Either that finished since the first look, or the installer was killed.
      guard var settled = try find("id = ?", .integer(record.row)).first, !settled.isTentative else { continue }
      if settled.state == .pending { settled.state = .failed(reason: "its installation was interrupted") }
      records.append(settled)
    }
    return records
  }
}

extension Database {
  fileprivate func has(_ record: CredentialRecord) throws(StoreError) -> Bool {
    try integer(
      "SELECT 1 FROM credentials WHERE id = ? AND identifier = ?", .integer(record.row),
      .text(record.identifier.uuidString)) == 1
  }

  func require(_ record: CredentialRecord) throws(StoreError) {
    guard try has(record) else {
      throw StoreError(.missing, "the credential '\(record.name.escapedForTerminal)' has been deleted")
    }
  }

  func memory(of aid: AID, row id: Int) throws(StoreError) -> [String: [UInt8]] {
    let sql = "SELECT key, value, checksum FROM memory WHERE credential = ? AND aid = ?"
    let values = try rows(sql, .integer(id), .blob(aid.bytes)) { row throws(StoreError) in
      (row.text(0), try checkedValue(named: row.text(0), in: row, at: 1))
    }
    return Dictionary(values) { $1 }
  }
}
