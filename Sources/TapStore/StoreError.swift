import TapPlatform

/// A store that cannot do what was asked, with the cause and what to try.
package struct StoreError: Error, Equatable, CustomStringConvertible {
  package enum Code: Sendable {
    /// The file is no store, or its contents are broken.
    case damaged
    /// A later release wrote the store.
    case newer
    /// The disk, or the number of credentials, is at its limit.
    case full
    /// Another holder has the credential, or another program keeps the store locked.
    case busy
    /// The name is in use, and the caller wanted it alone.
    case nameTaken
    /// The credential has been deleted.
    case missing
    /// The system refused to open, read or write a file.
    case inaccessible
  }

  package let code: Code
  package let description: String

  init(_ code: Code, _ description: String) { (self.code, self.description) = (code, description) }

  static func damaged(_ path: String, _ finding: String) -> StoreError {
    StoreError(
      .damaged,
      "the store \(path.escapedForTerminal) is damaged (\(finding.escapedForTerminal)) and was left as it is; "
        + "move its folder away, then restore a copy or start with an empty store")
  }

  static func full(_ path: String) -> StoreError {
    StoreError(
      .full, "there is no room to write the store \(path.escapedForTerminal), so it is unchanged; free some disk space")
  }

  static func inaccessible(_ path: String, _ cause: String) -> StoreError {
    StoreError(
      .inaccessible,
      "cannot use \(path.escapedForTerminal) for the store: \(cause); "
        + "check its permissions, or set TAPBRIDGE_HOME to another folder")
  }
}
