import FoundationEssentials
import TapCards
import TapEngine
import TapLoopback
import TapPlatform

extension DemoFlow {
  static let passes: [DemoFlow] = [door, gate]

  private static let door: DemoFlow = DemoFlow {
    $0.aid == PIV.aid
  } run: { reader, _, keyRing in
    let door = Door(trusting: try BadgeAuthority(keyRing: keyRing).certificate)
    do {
      return ReaderReport(try reader.tap { try door.admit($0, at: Date()) })
    } catch let refusal as Door.Refusal {
      return ReaderReport(shut: "door", because: refusal.description)
    }
  }

  private static let gate: DemoFlow = DemoFlow {
    Transit.debitKey(of: $0) != nil
  } run: { reader, card, _ in
    let pass = card.applets.first { Transit.debitKey(of: $0) != nil }
    var gate = Gate(key: pass.flatMap(Transit.debitKey), station: 12, aid: pass?.aid ?? Transit.aid)
    do {
      return try reader.tap { ReaderReport(try gate.transact(250, on: $0, at: Date()), log: try gate.readLog(on: $0)) }
    } catch let refusal as Gate.Refusal {
      return ReaderReport(shut: "gate", because: refusal.description)
    }
  }
}

extension ReaderReport {
  fileprivate init(shut barrier: String, because reason: String) {
    self.init(succeeded: false, lines: ["The \(barrier) stays shut: \(reason)"], fields: [("error", .string(reason))])
  }

  fileprivate init(_ admission: Door.Admission) {
    let chuid = admission.chuid
    self.init(
      lines: [
        "The door opens.",
        "  FASC-N     \(chuid.fascn)",
        "  GUID       \(chuid.uuid)",
        "  Expires    \(chuid.lastDay)",
        "  Checked    the CHUID's signature, both chains to the test root, and a \(admission.algorithm.name) challenge",
      ],
      fields: [
        ("fascn", .string(chuid.fascn.description)), ("guid", .string(chuid.uuid)), ("expires", .string(chuid.lastDay)),
        ("algorithm", .string(admission.algorithm.name)),
      ])
  }

  fileprivate init(_ receipt: Gate.Receipt, log: [Transit.Entry]) {
    let entry = receipt.entry
    let rows = log.map { entry in
      "\(entry.count): \(entry.key == .debit ? "debit" : "top-up") of \(entry.order.amount) "
        + "at station \(entry.order.station), leaving \(entry.balance)"
    }
    self.init(
      lines: [
        "The gate opens.", "  Pass       \(receipt.number.hex)", "  Fare       \(entry.order.amount)",
        "  Balance    \(entry.balance)",
      ] + rows.map { "  Log        \($0)" },
      fields: [
        ("number", .string(receipt.number.hex)), ("fare", .integer(entry.order.amount)),
        ("balance", .integer(entry.balance)), ("count", .integer(entry.count)),
      ])
  }
}

extension CHUID {
  fileprivate var lastDay: String { "\(expiry.prefix(4))-\(expiry.dropFirst(4).prefix(2))-\(expiry.suffix(2))" }
}
