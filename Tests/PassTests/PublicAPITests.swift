import TapTestSupport
import Testing

/// Inside the package, a built-in applet could use what a user's cannot. So its files are compiled as a user's are.
struct PublicAPITests {
  private static let files: [String] = [
    "Transit/Transit", "Transit/TransitApplet", "Transit/TransitCipher", "NDEF/NDEFApplet", "NDEF/NDEFMessage",
    "NDEF/NDEFRecord", "NDEF/PagedFile",
  ]

  @Test func theTransitAndNDEFAppletsCompileInAnotherPackage() async throws {
    try await blocking {
      // The one expected error shows that the compiler tells the packages apart, and that it got as far as checking.
      let directory = try TemporaryDirectory()
      let breach = try directory.write("Breach.swift", "import TapApplets\nlet largest = CommandAPDU.largestData\n")
      let result = try Subprocess.run(
        [
          Judge.program("swiftc"), "-typecheck", "-wmo", "-swift-version", "6", "-package-name", "outside",
          "-diagnostic-style", "llvm", "-module-cache-path", "\(Places.products)/ModuleCache",
          "-I", "\(Places.products)/Modules", "-I", "\(Places.repository)/Sources/CTapCrypto", breach,
        ] + Self.files.map { "\(Places.repository)/Sources/TapCards/\($0).swift" })
      let errors = result.errors.split(separator: "\n").filter { $0.contains("error: ") }
      #expect(errors.count == 1 && errors.allSatisfy { $0.hasPrefix("\(breach):2:") }, "\(result.errors)")
    }
  }
}
