/// Finds the applet that a SELECT names, by a whole AID or any start of one (ISO 7816-4, 12.2.5).
struct AppletDirectory {
  private var matches: [[UInt8]: [AppletContext]] = [:]

  init(_ contexts: [AppletContext]) {
    for context in contexts {
      let aid = context.applet.aid.bytes
      // A whole AID goes before the longer ones that start with it.
      matches[aid, default: []].insert(context, at: 0)
      for length in 0..<aid.count { matches[Array(aid.prefix(length)), default: []].append(context) }
    }
  }

  func find(_ command: CommandAPDU, current: AppletContext?, access: CardAccess) -> AppletContext? {
    guard let all = matches[command.data] else { return nil }
    func isVisible(_ context: AppletContext) -> Bool {
      context.applet.interfaces.contains(access.interface) && !access.hidden.contains(context.applet.aid)
    }
    switch command.p2 & 0x03 {
    case 0: return all.first(where: isVisible)
    case 1: return all.last(where: isVisible)
    case 2: return all[(all.firstIndex { $0 === current }.map { $0 + 1 } ?? 0)...].first(where: isVisible)
    default: return all[..<(all.firstIndex { $0 === current } ?? all.count)].last(where: isVisible)
    }
  }
}
