// swift-tools-version: 6.2
import PackageDescription

// Write TapBridge's git URL here. The variable lets TapBridge's own tests point this package at a checkout.
let url = Context.environment["TAPBRIDGE_URL"] ?? "https://example.org/tapbridge.git"

let package = Package(
  name: "Loyalty",
  dependencies: [
    .package(url: url, from: "1.0.0")
  ],
  targets: [
    .target(
      name: "Loyalty",
      dependencies: [
        .product(name: "TapApplets", package: "tapbridge"),
        .product(name: "SecureElementCredential", package: "tapbridge"),
      ]),
    .testTarget(name: "LoyaltyTests", dependencies: ["Loyalty", .product(name: "TapLoopback", package: "tapbridge")]),
  ]
)
