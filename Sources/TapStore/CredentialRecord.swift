import FoundationEssentials
import TapApplets

/// What the store knows of a credential, apart from its profile and its memory.
package struct CredentialRecord: Equatable, Sendable {
  package enum State: Equatable, Sendable {
    case pending
    /// The applets that were asked for, in their order: no companion and no security domain.
    case installed(instances: [AID])
    case failed(reason: String)
  }

  let row: Int
  /// Whether it is pending, and is to vanish unless its installation succeeds.
  let isTentative: Bool
  package let identifier: UUID
  package let name: String
  /// The app that provisioned it.
  package let owner: String
  package let configuration: UUID
  package var state: State
  /// The other apps that may list it and transact with it.
  package let grants: Set<String>

  package func isVisible(to app: String) -> Bool { owner == app || grants.contains(app) }
}

extension Database {
  /// The credentials that meet `condition`, oldest first. It is fixed SQL, with one parameter for `value`.
  func credentials(where condition: StaticString, _ value: Value) throws(StoreError) -> [CredentialRecord] {
    let sql = "SELECT id, identifier, name, owner, configuration, state, failure FROM credentials"
    return try rows("\(sql) WHERE \(condition) ORDER BY id", value) { row throws(StoreError) in
      let id = row.integer(0)
      guard let identifier = UUID(uuidString: row.text(1)), let configuration = UUID(uuidString: row.text(4)) else {
        throw damage("credential \(id) has a malformed UUID")
      }
      return CredentialRecord(
        row: id, isTentative: row.text(5) == "tentative", identifier: identifier, name: row.text(2), owner: row.text(3),
        configuration: configuration,
        state: try state(of: id, named: row.text(5), failure: row.text(6)),
        grants: Set(try rows("SELECT app FROM grants WHERE credential = ?", .integer(id)) { $0.text(0) }))
    }
  }

  func aid(in row: Row, at column: Int32) throws(StoreError) -> AID {
    guard let aid = AID(bytes: row.blob(column)) else { throw damage("an applet has a malformed AID") }
    return aid
  }

  private func state(of id: Int, named name: String, failure: String) throws(StoreError) -> CredentialRecord.State {
    switch name {
    case "pending", "tentative": return .pending
    case "failed": return .failed(reason: failure)
    case "installed":
      let sql = "SELECT aid FROM applets WHERE credential = ? AND instance IS NOT NULL ORDER BY instance"
      let instances = try rows(sql, .integer(id)) { row throws(StoreError) in try aid(in: row, at: 0) }
      guard !instances.isEmpty else { throw damage("credential \(id) has lost its applets") }
      return .installed(instances: instances)
    default: throw damage("credential \(id) has an unknown state")
    }
  }
}
