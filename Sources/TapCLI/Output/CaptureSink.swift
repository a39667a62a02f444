import Glibc
import TapEngine
import TapPlatform

/// The sink of `--pcap`.
func captureSink(at path: String) throws -> any EventSink {
  guard path != "-" else {
    throw CommandFailure(
      .usage, "--pcap takes a file or a named pipe (see mkfifo), since standard output has the events")
  }
  var status = stat()
  do {
    let isPipe = stat(path, &status) == 0 && status.st_mode & S_IFMT == S_IFIFO
    return CaptureSink(path: path, destination: isPipe ? try CapturePipe(path: path) : try CaptureFile(path: path))
  } catch {
    throw CommandFailure(.usage, "cannot write the capture \(path): \(error)")
  }
}

/// Where a capture goes. It adds the header itself.
protocol CaptureDestination: Sendable {
  /// Takes whole packets.
  func append(_ packets: [UInt8]) throws(SystemError)

  /// Blocks until what was appended has arrived, or cannot.
  func finish() throws(SystemError)
}

private struct CaptureSink: EventSink {
  let path: String
  let destination: any CaptureDestination

  func write(_ events: [Event]) throws {
    do {
      for event in events {
        switch event.kind {
        case .dropped(let count): Console.diagnose("the capture \(path) fell behind, and misses \(count) events")
        case .stopped: try destination.finish()
        default: try destination.append(CaptureFormat.packets(of: event) ?? [])
        }
      }
    } catch {
      throw CommandFailure(.failure, "the capture \(path) ends here, since it cannot be written: \(error)")
    }
  }
}

/// A capture in a file. Each exchange is one unbuffered write, so the file is whole whenever the program dies.
private final class CaptureFile: CaptureDestination {
  private let file: Descriptor
  /// The length of the whole packets, or nil while the file still holds what it had before.
  private let length: Monitor<Int?> = Monitor(nil)

  /// An earlier capture is replaced only at the first event, so that a run which cannot open its device leaves it.
  init(path: String) throws(SystemError) {
    file = try Descriptor(opening: path, flags: O_WRONLY | O_CREAT | O_APPEND)
    if lseek(file.rawValue, 0, SEEK_END) <= 0 { try append([]) }
  }

  deinit { file.close() }

  func append(_ packets: [UInt8]) throws(SystemError) {
    try length.withLock { length throws(SystemError) in
      if length == nil { _ = ftruncate(file.rawValue, 0) }
      let bytes = length == nil ? CaptureFormat.header + packets : packets
      do throws(SystemError) {
        try file.write(bytes)
      } catch {
        // A full disk leaves part of a packet, which would make readers call the file damaged.
        _ = ftruncate(file.rawValue, length ?? 0)
        throw error
      }
      length = (length ?? 0) + bytes.count
    }
  }

  func finish() throws(SystemError) { try append([]) }
}
