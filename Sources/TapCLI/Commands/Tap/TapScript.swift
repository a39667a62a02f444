import TapLoopback
import TapPlatform

extension Command {
  static let scripts: [Command] = [tapScript]

  private static let tapScript: Command = Command(
    name: "tap script", summary: "Be a reader: run a file of commands, and check the answers",
    operands: [Operand(name: "FILE", completion: .file)],
    details: """
      FILE has one command a line, in hex, and may state the answer after '=>', with '??' for any byte and '*' for any
      run of bytes. Files for pcsc-tools' scriptor run as they are. The first wrong answer ends the script with
      status 1.
      """,
    options: ReaderSession.options, examples: ["tapbridge tap script door.apdu --reader acr122_usb --timeout 10"]
  ) { arguments in
    let script = try CommandFailure.blamingInput { try APDUScript(path: arguments.operands[0]) }
    try ReaderSession.run(arguments) { reader in
      do {
        var report = ReaderReport(answers: try script.run(on: reader))
        report.lines.append("The script passed. Commands: \(script.commandCount), checked: \(script.expectationCount).")
        report.fields.append(("checked", .integer(script.expectationCount)))
        return report
      } catch let failure as ScriptFailure where !StopRequests.isRequested {
        Console.diagnose(failure.description)
        return ReaderReport(
          succeeded: false, lines: ["The script failed at line \(failure.line)."],
          fields: [("error", .string(failure.description)), ("line", .integer(failure.line))])
      }
    }
  }
}
