import TapApplets

extension AppletType {
  static let payment: AppletType = AppletType(
    name: "payment",
    keys: [
      "kernel", "aid", "label", "priority", "pan", "panSequence", "expiry", "cardholderName", "currency", "country",
      "cvm", "issuerMasterKey", "cryptogramVersion", "offlineAuthentication", "keyBits", "counter", "pdol", "cdol1",
      "defect",
    ], make: PaymentApplet.init)
}

extension PaymentApplet {
  fileprivate init(_ object: ProfileObject) throws {
    self.init(kernel: try object.required("kernel").integer(in: 2...3) == 2 ? .kernel2 : .kernel3)
    aid = try object["aid"]?.aid() ?? aid
    label = try object["label"]?.text() ?? label
    priority = try object["priority"]?.integer(in: 1...15)
    pan = try object["pan"]?.digits(count: 12...19) ?? pan
    panSequence = try object["panSequence"]?.code(in: 0...99) ?? panSequence
    expiry = try object["expiry"]?.month()
    cardholderName = try object["cardholderName"]?.text()
    currency = try object["currency"]?.code(in: 1...999) ?? currency
    country = try object["country"]?.code(in: 1...999) ?? country
    verificationMethods =
      try object["cvm"]?.array().map { try $0.choice(of: VerificationMethod.self) } ?? verificationMethods
    issuerMasterKey = try object["issuerMasterKey"]?.hex(count: 16) ?? issuerMasterKey
    cryptogramVersion = try object["cryptogramVersion"]?.integer(in: 0...255) ?? cryptogramVersion
    keySizes = try Self.keySizes(in: object)
    counter = try object["counter"]?.integer(in: 0...0xFFFF) ?? counter
    pdol = try object["pdol"]?.hex() ?? pdol
    cdol1 = try object["cdol1"]?.hex() ?? cdol1
    defect = try object["defect"]?.choice(of: Defect.self)
    do {
      try validate()
    } catch {
      throw (object[error.key] ?? object.value).mistake(error.reason)
    }
  }

  private static func keySizes(in object: ProfileObject) throws -> KeySizes? {
    guard try object["offlineAuthentication"]?.bool() ?? true else {
      if let sizes = object["keyBits"] { throw sizes.mistake("expected no keys without offline authentication") }
      return nil
    }
    let (bits, usual) = (try object["keyBits"]?.object(keys: ["ca", "issuer", "card"]), KeySizes())
    return try KeySizes(
      ca: bits?["ca"]?.integer(in: 768...1984) ?? usual.ca,
      issuer: bits?["issuer"]?.integer(in: 768...1984) ?? usual.issuer,
      card: bits?["card"]?.integer(in: 768...1984) ?? usual.card)
  }
}

extension ProfileValue {
  /// A number that people also write as on the wire, with zeros before it, which JSON allows only in quotes.
  fileprivate func code(in range: ClosedRange<Int>) throws -> Int {
    guard isText else { return try integer(in: range) }
    guard let number = Int(try text()), range.contains(number) else {
      throw mistake("expected a number from \(range.phrase), such as 840 or \"036\", found \(try text().quotedBriefly)")
    }
    return number
  }

  /// "2031-12", or "12/31" as it is printed on a card.
  fileprivate func month() throws -> (year: Int, month: Int) {
    let text = try text()
    let parts = text.split(separator: text.contains("/") ? "/" : "-", omittingEmptySubsequences: false)
    let numbers = parts.compactMap { $0.allSatisfy(\.isNumber) ? Int($0) : nil }
    switch (parts.map(\.count), numbers.count, text.contains("/")) {
    case ([4, 2], 2, false): return (numbers[0], numbers[1])
    case ([2, 2], 2, true): return (2000 + numbers[1], numbers[0])
    case ([2, 4], 2, true): return (numbers[1], numbers[0])
    default: throw mistake("expected a month such as \"2031-12\" or \"12/31\", found \(text.quotedBriefly)")
    }
  }
}
