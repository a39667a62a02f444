import FoundationEssentials
import TapCards
import TapPlatform
import TapStore

/// Where an instance reads its security domain's counter.
struct StoredSecurityDomain: Equatable, Sendable {
  let record: CredentialRecord
  let app: HostedApp

  static func == (first: Self, second: Self) -> Bool { first.record.identifier == second.record.identifier }

  func sequenceCounter() async throws -> Int {
    try await app.explainingFailure {
      try await WorkerThread.run(name: "tap-store") {
        guard let memory = try app.platform.store.memory(of: SecurityDomain.aid, in: record) else {
          throw Refusal(.credentialDoesNotExist, "\(record.name.inQuotes) has been deleted")
        }
        return SecurityDomain.sequenceCounter(in: [SecurityDomain.aid: memory]) ?? 0
      }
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
