import TapPlatform

/// Credentials and shared keys in SQLite. Any thread may use it, its calls block, and processes can share one folder.
///
/// It touches the disk only when it is first used. Reading from a store that does not exist creates nothing.
package final class Store: Sendable {
  /// Nil for a store that lives in memory.
  package let folder: StoreFolder?
  let locks: CredentialLocks
  private let connection: Monitor<Database?> = Monitor(nil)

  package init(folder: StoreFolder? = .standard()) {
    self.folder = folder
    locks = CredentialLocks(folder: folder)
  }

  /// Opens the store if there is one, to learn early whether it is refused.
  package func check() throws(StoreError) { _ = try read { _ in } }

  /// Closes the file, which folds its log into it unless another process has it open. The next call reopens it.
  package func close() {
    if folder != nil { connection.withLock { $0 = nil } }
  }

  /// Runs `body` on one snapshot, or gives nil when there is no store yet.
  func read<Result>(_ body: (Database) throws(StoreError) -> Result) throws(StoreError) -> Result? {
    try connection.withLock { database throws(StoreError) in
      if database == nil, let folder, try folder.hasDatabase() { database = try folder.open() }
      guard let database else { return nil }
      return try Self.transaction(in: database, writing: false, body)
    }
  }

  /// Runs `body` so that all of its changes are durable on return, or none is made.
  func write<Result>(_ body: (Database) throws(StoreError) -> Result) throws(StoreError) -> Result {
    try connection.withLock { database throws(StoreError) in
      let open = if let database { database } else { try openOrCreate() }
      database = open
      return try Self.transaction(in: open, writing: true, body)
    }
  }

  private static func transaction<Result>(
    in database: Database, writing: Bool, _ body: (Database) throws(StoreError) -> Result
  ) throws(StoreError) -> Result {
    try database.transaction(writing: writing) { () throws(StoreError) in
      // A later release may have upgraded the store since it was opened.
      try StoreFormat.checkVersion(of: database)
      return try body(database)
    }
  }

  private func openOrCreate() throws(StoreError) -> Database {
    guard let folder else {
      let database = try Database(path: ":memory:")
      try StoreFormat.createTables(in: database)
      try StoreFormat.admit(database)
      return database
    }
    if try !folder.hasDatabase() { try folder.createDatabase() }
    return try folder.open()
  }
}
