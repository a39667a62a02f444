import TapPlatform

/// Takes scene events to the default app's delegate, unless some app has the right to present. Any thread may use it.
final class SceneRouter: Sendable {
  typealias Delivery = @MainActor @Sendable (CredentialSessionWindowSceneEvent) -> Void

  private struct Connection {
    let deliver: Delivery
    let terminal: TerminalInput?
  }

  private struct State {
    var defaultApp: String
    var connections: [String: Connection] = [:]
    var missed: CredentialSessionWindowSceneEvent?
  }

  private let arbiter: Arbiter
  private let state: Monitor<State>

  init(defaultApp: String, arbiter: Arbiter) {
    (self.arbiter, state) = (arbiter, Monitor(State(defaultApp: defaultApp)))
  }

  deinit {
    for connection in state.withLock({ $0.connections.values }) {
      connection.terminal?.setGesture(nil, for: ObjectIdentifier(self))
    }
  }

  var hasListener: Bool { state.withLock { $0.connections[$0.defaultApp] != nil } }

  /// Gives the event that the app missed for want of a delegate.
  func connect(_ app: String, to scene: any PresentationScene, deliver: @escaping Delivery)
    -> CredentialSessionWindowSceneEvent?
  {
    disconnect(app)
    let terminal = (scene as? TerminalScene)?.input
    let missed = state.withLock { state in
      state.connections[app] = Connection(deliver: deliver, terminal: terminal)
      return state.defaultApp == app ? state.missed.take() : nil
    }
    terminal?.setGesture({ [weak self] in self?.send(.presentation) }, for: ObjectIdentifier(self))
    return missed
  }

  func disconnect(_ app: String) {
    let (old, others) = state.withLock { ($0.connections.removeValue(forKey: app), $0.connections.values) }
    guard let terminal = old?.terminal, !others.contains(where: { $0.terminal === terminal }) else { return }
    terminal.setGesture(nil, for: ObjectIdentifier(self))
  }

  func setDefaultApp(_ app: String) { state.withLock { ($0.defaultApp, $0.missed) = (app, nil) } }

  func send(_ event: CredentialSessionWindowSceneEvent) {
    guard !arbiter.isHeld else { return }
    let connection = state.withLock { state in
      let connection = state.connections[state.defaultApp]
      if connection == nil { state.missed = event }
      return connection
    }
    if let deliver = connection?.deliver { Task { @MainActor in deliver(event) } }
  }
}
