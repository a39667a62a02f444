import TapApplets
import TapPlatform

/// The shared keys of a store, such as the test CA's. The store is opened, or created, only when a key is needed.
package struct StoredKeyRing: KeyRing {
  private let store: Store

  package init(store: Store = Store()) { self.store = store }

  package func key(named name: String) throws(StoreError) -> [UInt8]? {
    try store.read { database throws(StoreError) in try database.sharedKey(named: name) } ?? nil
  }

  package func key(named name: String, orMake make: () throws -> [UInt8]) throws -> [UInt8] {
    if let key = try key(named: name) { return key }
    // Making a key is slow, so it is done outside the transaction, and the first to be stored wins.
    let made = try make()
    return try store.write { database throws(StoreError) in
      if let first = try database.sharedKey(named: name) { return first }
      try database.setSharedKey(made, named: name)
      return made
    }
  }

  /// Writes all of `keys`, or none.
  ///
  /// - Returns: The names, in order, under which other keys were stored. Unless `replacing`, nothing is written if
  ///   there are any.
  @discardableResult
  package func write(_ keys: [String: [UInt8]], replacing: Bool) throws(StoreError) -> [String] {
    try store.write { database throws(StoreError) in
      var (conflicts, changes): ([String], [String: [UInt8]]) = ([], [:])
      for (name, key) in keys {
        let stored = try database.sharedKey(named: name)
        if stored != key { changes[name] = key }
        if stored != key, stored != nil { conflicts.append(name) }
      }
      if replacing || conflicts.isEmpty {
        for (name, key) in changes { try database.setSharedKey(key, named: name) }
      }
      return conflicts.sorted()
    }
  }
}

extension Database {
  fileprivate func sharedKey(named name: String) throws(StoreError) -> [UInt8]? {
    try rows("SELECT value, checksum FROM shared_keys WHERE name = ?", .text(name)) { row throws(StoreError) in
      try checkedValue(named: name, in: row, at: 0)
    }.first
  }

  fileprivate func setSharedKey(_ key: [UInt8], named name: String) throws(StoreError) {
    try run(
      "INSERT OR REPLACE INTO shared_keys VALUES (?, ?, ?)", .text(name), .blob(key),
      .integer(StoreFormat.checksum(name, key)))
  }
}
