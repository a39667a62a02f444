import FoundationEssentials
import Glibc
import TapFuzzTargets

// Usage: TapFuzzer list | seed TARGET FOLDER | run TARGET [libFuzzer's arguments]

typealias Callback = @convention(c) (UnsafePointer<UInt8>?, Int) -> Int32

/// libFuzzer's entry for a program with a `main` of its own. It has no header.
@_silgen_name("LLVMFuzzerRunDriver")
func runDriver(
  _ count: UnsafeMutablePointer<Int32>,
  _ arguments: UnsafeMutablePointer<UnsafeMutablePointer<UnsafeMutablePointer<CChar>?>>,
  _ callback: Callback
) -> Int32

enum Fuzzer {
  nonisolated(unsafe) static var subject: FuzzTarget.Subject?

  static func run(arguments: [String]) -> Int32 {
    var count = Int32(arguments.count)
    var vector = UnsafeMutablePointer<UnsafeMutablePointer<CChar>?>.allocate(capacity: arguments.count + 1)
    vector.initialize(from: arguments.map { strdup($0) } + [nil], count: arguments.count + 1)
    return runDriver(&count, &vector) { start, count in
      do {
        try Fuzzer.subject?.check(Array(UnsafeBufferPointer(start: start, count: count)))
      } catch {
        fatalError("A rule is broken: \(error)")
      }
      return 0
    }
  }
}

let words: [String] = CommandLine.arguments
guard words.count > 3, let target = FuzzTarget.all.first(where: { $0.name == words[2] }) else {
  print(FuzzTarget.all.map(\.name).joined(separator: "\n"))
  exit(words.dropFirst() == ["list"] ? 0 : 2)
}
Fuzzer.subject = try target.makeSubject()
guard words[1] == "seed" else { exit(Fuzzer.run(arguments: [words[0]] + words[3...])) }
for (number, seed) in (Fuzzer.subject?.seeds ?? []).enumerated() {
  try Data(seed).write(to: URL(filePath: "\(words[3])/seed-\(number)"))
}
