import FoundationEssentials
import TapCards
import TapPlatform
import TapStore

/// Where an instance reads its security domain's counter.
struct StoredSecurityDomain: Equatable, Sendable {
  private let record: CredentialRecord
  private let store: Store
  /// Weak, since the app holds its scene, and a scene may keep the credentials that it was asked about.
  private weak var appState: Monitor<HostedApp.State>?

  init(record: CredentialRecord, app: HostedApp) {
    (self.record, store) = (record, app.platform.store)
    appState = app.state
  }

  static func == (first: Self, second: Self) -> Bool { first.record.identifier == second.record.identifier }

  func sequenceCounter() async throws -> Int {
    do {
      return try await WorkerThread.run(name: "tap-store") {
        guard let memory = try store.memory(of: SecurityDomain.aid, in: record) else {
          throw Refusal(.credentialDoesNotExist, "\(record.name.inQuotes) has been deleted")
        }
        return SecurityDomain.sequenceCounter(in: [SecurityDomain.aid: memory]) ?? 0
      }
    } catch {
      let refusal = Refusal(error)
      appState?.withLock { $0.lastFailure = refusal.reason }
      throw refusal.code
    }
  }
}

extension Credential {
  init(_ record: CredentialRecord, domainMemory: [String: [UInt8]], app: HostedApp) {
    (identifier, name, configurationUUID) = (record.identifier, record.name, record.configuration)
    switch record.state {
    case .pending: (state, failure) = (.installationPending, nil)
    case .failed(let reason): (state, failure) = (.installationFailed, reason)
    case .installed(let aids):
      let keyInformation = Data(SecurityDomain.keyInformation(in: [SecurityDomain.aid: domainMemory]) ?? [])
      let instances = aids.map { aid in
        InstanceInfo(
          instanceAID: Data(aid.bytes), packageAID: Data(aid.rid + [0x54, 0x42, 0x01, 0x00]),
          moduleAID: Data(aid.bytes),
          securityDomainAID: Data(SecurityDomain.aid.bytes), securityDomainKeyInfo: keyInformation,
          // SELECTABLE (GlobalPlatform Card Specification 2.2.1, table 11-4).
          lifeCycleState: Data([0x07]),
          instanceType: aids.count == 1 ? .standalone : aid == aids.first ? .headApplication : .groupApplication,
          domain: StoredSecurityDomain(record: record, app: app))
      }
      (state, failure) = (.installed(instances: instances), nil)
    }
  }
}

extension HostedApp {
  func snapshot(of record: CredentialRecord) throws -> Credential {
    let memory = record.state == .pending ? nil : try platform.store.memory(of: SecurityDomain.aid, in: record)
    return Credential(record, domainMemory: memory ?? [:], app: self)
  }
}
