import Glibc
import TapPlatform

/// The `tapbridge` program.
package enum Program {
  package static var version: String { "1.0.0" }

  /// Every command, in the order of the help. Help, the man page and the completions are all made from this table.
  static var commands: [Command] {
    [.demo, .emulate, .tapNDEF] + Command.payment + [.tapAPDU] + Command.scripts + [.cards, .cardsShow]
      + Command.credentials + Command.badge + Command.diagnosis + [.completions, .manual]
  }

  package static func main() -> Never {
    // A closed standard stream would give its number to the serial port or the store, and output would go there.
    for stream: Int32 in 0...2 where fcntl(stream, F_GETFD) < 0 { _ = open("/dev/null", O_RDWR) }
    StopRequests.install()
    do {
      switch try CommandLineParser(commands: commands).parse(Array(CommandLine.arguments.dropFirst())) {
      case .version: Console.print("tapbridge \(version)")
      case .help(let path): Console.print(Help(commands: commands).page(for: path))
      case .run(let command, let arguments): try command.run(arguments)
      }
      exit(Console.hasFailed ? .failure : .done)
    } catch {
      let failure = error as? CommandFailure ?? CommandFailure(.failure, "\(error)")
      if !failure.description.isEmpty { Console.diagnose(failure.description) }
      exit(failure.status)
    }
  }

  /// Ends the process without exit handlers, which could tear a library down under a thread that still uses it.
  static func exit(_ status: ExitStatus) -> Never { _exit(status.rawValue) }
}
