/// Shell commands that mend the usual causes. Error messages and `doctor` give the same ones.
enum Remedy {
  /// The kernel's own NFC modules, each before the one that it depends on.
  static let kernelModules: [String] = ["pn533_usb", "pn533", "nfc"]

  static let unloadModules: String = "sudo modprobe -r \(kernelModules.joined(separator: " "))"

  /// The socket goes too, or the next PC/SC client would start the daemon again.
  static let stopPCSC: String = "sudo systemctl stop pcscd.socket pcscd.service"

  /// Makes one kernel driver let go of one interface, such as `1-2:1.0`.
  static func unbind(_ interface: String, from driver: String) -> String {
    "echo \(interface) | sudo tee \("/sys/bus/usb/drivers/\(driver)/unbind".quotedForShell)"
  }
}

extension String {
  /// The text as one word of a shell command.
  var quotedForShell: String {
    let isPlain = !isEmpty && allSatisfy { $0.isASCII && ($0.isLetter || $0.isNumber || "_-+=:,./@".contains($0)) }
    return isPlain ? self : "'" + map { $0 == "'" ? "'\\''" : String($0) }.joined() + "'"
  }
}
