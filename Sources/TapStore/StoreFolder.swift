import Glibc
import TapPlatform

/// The files of a store on disk.
///
/// Only SQLite ever opens the database: closing any other descriptor of it would drop this process's locks on it.
package struct StoreFolder: Hashable, Sendable {
  package let path: String

  /// A relative path is fixed now, so that a later change of directory does not move the store.
  package init(_ path: String) {
    guard !path.hasPrefix("/"), let current = getcwd(nil, 0) else {
      self.path = path
      return
    }
    self.path = "\(String(cString: current))/\(path)"
    free(current)
  }

  /// `$TAPBRIDGE_HOME`, else `$XDG_DATA_HOME/tapbridge`, else `~/.local/share/tapbridge`.
  package static func standard(variable: (String) -> String? = Environment.value) -> StoreFolder {
    if let home = variable("TAPBRIDGE_HOME") { return StoreFolder(home) }
    // The XDG Base Directory Specification says to ignore a relative path.
    if let data = variable("XDG_DATA_HOME"), data.hasPrefix("/") { return StoreFolder("\(data)/tapbridge") }
    let home = variable("HOME") ?? getpwuid(getuid())?.pointee.pw_dir.map { String(cString: $0) } ?? ""
    return StoreFolder("\(home)/.local/share/tapbridge")
  }

  package var database: String { "\(path)/store.sqlite" }
  var locks: String { "\(path)/store.locks" }

  /// Whether there is a database. A folder that cannot be searched is an error, not an empty store.
  func hasDatabase() throws(StoreError) -> Bool {
    if Files.exists(database) { return true }
    guard errno == ENOENT else { throw failure(SystemError()) }
    return false
  }

  /// Opens a database that exists, and takes away any access that others have to it.
  func open() throws(StoreError) -> Database {
    let opened = try Database(path: database)
    do {
      try StoreFormat.admit(opened)
    } catch  where error.code == .inaccessible {
      // When SQLite cannot make its log, it reports only that the file is missing.
      try call { access(path, W_OK) }
      throw error
    }
    try opened.keepLogFiles()
    for file in Self.files(of: database) {
      var status = stat()
      if stat(file, &status) == 0, status.st_mode & 0o077 != 0 { chmod(file, status.st_mode & 0o700) }
    }
    return opened
  }

  /// Builds an empty database aside and renames it into place, so that nobody ever finds half of one.
  func createDatabase() throws(StoreError) {
    let draft = "\(database).new"
    let folder = try system { () throws(SystemError) in
      try makeFolders()
      return try Descriptor(opening: path, flags: O_RDONLY | O_DIRECTORY)
    }
    defer {
      flock(folder.rawValue, LOCK_UN)
      folder.close()
    }
    try call { flock(folder.rawValue, LOCK_EX) }
    guard try !hasDatabase() else { return }

    // The log of a database that was moved away must not be replayed into the new one.
    for stale in Self.files(of: draft) + Self.files(of: database).dropFirst() { unlink(stale) }
    defer { for file in Self.files(of: draft) { unlink(file) } }
    try system { () throws(SystemError) in try Descriptor(opening: draft, flags: O_WRONLY | O_CREAT | O_EXCL).close() }
    do {
      try Self.fill(draft)
    } catch  where error.code == .full {
      throw .full(database)
    }
    try call { rename(draft, database) }
    fsync(folder.rawValue)
  }

  /// Runs system calls on the folder's files, and words their failure.
  func system<Result>(_ body: () throws(SystemError) -> Result) throws(StoreError) -> Result {
    do { return try body() } catch { throw failure(error) }
  }

  private func call(_ body: () -> Int32) throws(StoreError) {
    _ = try system { () throws(SystemError) in try Descriptor.retrying(body) }
  }

  private func failure(_ error: SystemError) -> StoreError {
    error.meansNoRoom ? .full(database) : .inaccessible(path, error.description)
  }

  private static func fill(_ draft: String) throws(StoreError) {
    let database = try Database(path: draft)
    try StoreFormat.createTables(in: database)
    try database.execute(script: "PRAGMA journal_mode = WAL")
  }

  private static func files(of database: String) -> [String] { ["", "-wal", "-shm", "-journal"].map { database + $0 } }

  private func makeFolders() throws(SystemError) {
    var parent = "/"
    for component in path.split(separator: "/") {
      let folder = "\(parent)\(component)/"
      if mkdir(folder, 0o700) == 0 {
        // The new entry must survive a power cut as well as the commits beneath it.
        if let entry = try? Descriptor(opening: parent, flags: O_RDONLY | O_DIRECTORY) {
          fsync(entry.rawValue)
          entry.close()
        }
      } else {
        let failure = SystemError()
        if !Files.exists(folder) { throw failure }
      }
      parent = folder
    }
  }
}
