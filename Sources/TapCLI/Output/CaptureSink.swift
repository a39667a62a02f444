/// The sink of `--pcap`.
func captureSink(at path: String) throws -> any EventSink { throw CommandFailure(.usage, "\(path) cannot be written") }
