import TapApplets
import TapCrypto

/// A badge's persistent memory. Its layout is a stored format:
///
/// - `object.TAG`: a data object's value, with the tag in hex.
/// - `key.9A`, `key.9C`, `key.9D`, `key.9E`: a private key as PKCS#8 DER.
/// - `key.9B`: the management key, after the byte that names its algorithm.
/// - `pin.80`, `pin.81`: the PIN and the PUK, as the eight bytes that a reader sends.
/// - `failures.80`, `failures.81`: the wrong tries at each since the last right one.
struct BadgeMemory {
  private let memory: PersistentMemory

  init(_ context: AppletContext) { memory = context.persistent }

  subscript(object: PIV.DataObject) -> [UInt8]? {
    get { memory["object.\(TLV.bytes(ofTag: object.tag).hex)"] }
    nonmutating set { memory["object.\(TLV.bytes(ofTag: object.tag).hex)"] = newValue == [] ? nil : newValue }
  }

  func key(in slot: PIV.Slot) throws -> PrivateKey? {
    try memory.decoded("key.\([slot.rawValue].hex)", with: PrivateKey.init(pkcs8:))
  }

  func store(_ key: PrivateKey, in slot: PIV.Slot) throws { memory["key.\([slot.rawValue].hex)"] = try key.pkcs8() }

  var managementKey: ManagementKey? {
    get { memory["key.9B"].flatMap(ManagementKey.init(bytes:)) }
    nonmutating set { memory["key.9B"] = newValue?.bytes }
  }

  func value(of code: BadgeCode) -> [UInt8] { memory["pin.\([code.rawValue].hex)"] ?? [] }

  /// Sets the PIN or the PUK, and unblocks it.
  func store(_ value: [UInt8], as code: BadgeCode) {
    memory["pin.\([code.rawValue].hex)"] = value
    self[failuresOf: code] = 0
  }

  subscript(failuresOf code: BadgeCode) -> Int {
    get { memory[integer: "failures.\([code.rawValue].hex)"] }
    nonmutating set { memory[integer: "failures.\([code.rawValue].hex)"] = newValue }
  }
}

/// What has been proven to the badge since it was selected.
struct BadgeSecurity: Sendable {
  /// The first half of an authentication with the management key, and the block that the second must bring.
  enum Handshake: Sendable {
    case external(expected: [UInt8])
    case mutual(witness: [UInt8])
  }

  var isPINVerified: Bool = false
  var isAdministrator: Bool = false
  /// Whether the last command verified the PIN, as the signature key demands.
  var isPINFresh: Bool = false
  var handshake: Handshake?
}
