"""Drives a stored badge's security domain with Yubico's SCP03 client, and prints a line for each step that held.

Usage: yubikit_scp03.py (short | extended) COMMAND...
COMMAND takes one hex APDU a line and gives one hex answer a line. It is started twice, to show that the keys last.
"""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from yubikit.core import TRANSPORT, Tlv
from yubikit.core.smartcard import AID, SmartCardConnection, SmartCardProtocol
from yubikit.core.smartcard.scp import KeyRef, Scp03KeyParams, StaticKeys
from yubikit.securitydomain import SecurityDomainSession

NEW_KEYS = StaticKeys(bytes(range(16)), bytes(range(16, 32)), bytes(range(32, 48)))
PRINTED = bytes(range(256)) * 3


class Wire(SmartCardConnection):
    """The client picks extended lengths over USB, and command chaining over NFC."""

    def __init__(self, process: "subprocess.Popen[str]", is_extended: bool) -> None:
        self.process = process
        self.is_extended = is_extended

    @property
    def transport(self) -> TRANSPORT:
        return TRANSPORT.USB if self.is_extended else TRANSPORT.NFC

    def send_and_receive(self, apdu: bytes) -> tuple[bytes, int]:
        assert self.process.stdin and self.process.stdout
        print(apdu.hex(), file=self.process.stdin, flush=True)
        answer = bytes.fromhex(self.process.stdout.readline())
        return answer[:-2], int.from_bytes(answer[-2:], "big")


@contextmanager
def connect() -> Iterator[Wire]:
    with subprocess.Popen(sys.argv[2:], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        yield Wire(process, sys.argv[1] == "extended")


def open_channel(wire: Wire, version: int, keys: StaticKeys) -> SecurityDomainSession:
    session = SecurityDomainSession(wire)
    session.authenticate(Scp03KeyParams(KeyRef(1, version), keys))
    return session


def versions(session: SecurityDomainSession) -> str:
    return " ".join(sorted({f"{key.kvn:02X}" for key in session.get_key_information()}))


def main() -> None:
    key = ec.generate_private_key(ec.SECP256R1())
    with connect() as wire:
        session = open_channel(wire, 0x30, StaticKeys.default())
        print("opened with", versions(session))
        print("recognized as", session.get_card_recognition_data()[-2:].hex())
        pkcs8 = key.private_bytes(
            serialization.Encoding.DER, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
        )
        session.store_data(Tlv(0x9E, pkcs8) + Tlv(0x5FC10D, PRINTED))
        session.put_key(KeyRef(1, 0x31), NEW_KEYS, replace_kvn=0x30)

    with connect() as wire:
        print("opened with", versions(open_channel(wire, 0x31, NEW_KEYS)))
        for version in (0x00, 0x30, 0x31):
            try:
                open_channel(wire, version, StaticKeys.default())
            except ValueError:
                print(f"old keys refused as {version:02X}")

        badge = SmartCardProtocol(wire)
        badge.select(AID.PIV)
        assert badge.send_apdu(0, 0xCB, 0x3F, 0xFF, Tlv(0x5C, b"\x5f\xc1\x0d")) == Tlv(0x53, PRINTED)
        digest = hashes.Hash(hashes.SHA256())
        digest.update(b"challenge")
        answer = badge.send_apdu(0, 0x87, 0x11, 0x9E, Tlv(0x7C, Tlv(0x82) + Tlv(0x81, digest.finalize())))
        key.public_key().verify(Tlv.unpack(0x82, Tlv.unpack(0x7C, answer)), b"challenge", ec.ECDSA(hashes.SHA256()))
        print("the badge has the stored key and object")


if __name__ == "__main__":
    main()
