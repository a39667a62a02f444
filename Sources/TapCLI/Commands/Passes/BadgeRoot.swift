import TapCards
import TapCrypto
import TapStore

extension Command {
  static let badge: [Command] = [
    Command(
      name: "badge root", summary: "Print the badges' root certificate, for a door controller",
      details: """
        Every badge of this store gets its certificates from one test root, so a controller needs it loaded only once.
        The root is made on first use. The certificate is printed as PEM, and its key stays in the store.
        """,
      examples: ["tapbridge badge root"]
    ) { _ in
      let pem = try BadgeAuthority(keyRing: StoredKeyRing()).certificate.pem()
      Console.print(pem.split(separator: "\n").joined(separator: "\n"))
    }
  ]
}
