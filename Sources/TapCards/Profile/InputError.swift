import Glibc
import TapPlatform

/// A mistake in a profile or a script: the file, the place in it, and what was expected there.
public struct InputError: Error, Equatable, CustomStringConvertible {
  /// The file's path, or the name that the text was given.
  public let file: String
  /// The line, from 1, or nil when the file as a whole is at fault.
  public let line: Int?
  /// The column, in Unicode scalars from 1, or nil when the whole line is at fault.
  public let column: Int?
  /// The way to the value in a profile, such as `applets[0].aid`. It is empty where there is none.
  public let keyPath: String
  /// What was expected, and what was found.
  public let reason: String

  package init(file: String, line: Int? = nil, column: Int? = nil, keyPath: String = "", reason: String) {
    (self.file, self.line, self.column, self.keyPath, self.reason) = (file, line, column, keyPath, reason)
  }

  /// The mistake as a compiler would print it, so that editors can jump to it. It is safe on a terminal.
  public var description: String {
    let place = ([file] + [line, column].compactMap { $0.map(String.init) }).joined(separator: ":")
    return [place, keyPath, reason].filter { !$0.isEmpty }.joined(separator: ": ").escapedForTerminal
  }
}

/// A kind of text file that users write.
package struct InputFormat: Sendable {
  private let name: String
  private let mebibytes: Int

  package init(name: String, mebibytes: Int) { (self.name, self.mebibytes) = (name, mebibytes) }

  /// The bytes of the file at `path`. It reads no further than the limit.
  package func read(_ path: String) throws(InputError) -> [UInt8] {
    do {
      return try Files.read(path, limit: mebibytes << 20)
    } catch {
      throw error.code == EFBIG ? tooLarge(path) : InputError(file: path, reason: "cannot read the \(name): \(error)")
    }
  }

  /// The text of `bytes`, however they were saved.
  package func text(of bytes: [UInt8], file: String) throws(InputError) -> String {
    guard bytes.count <= mebibytes << 20 else { throw tooLarge(file) }
    let text: String
    do {
      text = try SavedText.decode(bytes)
    } catch {
      throw InputError(file: file, line: error.line, column: error.column, reason: error.reason)
    }
    // Text may grow on its way to UTF-8, and must still be readable from the store.
    guard text.utf8.count <= mebibytes << 20 else { throw tooLarge(file) }
    return text
  }

  private func tooLarge(_ file: String) -> InputError {
    InputError(file: file, reason: "expected a \(name) of at most \(mebibytes) MiB, found a larger file")
  }
}
