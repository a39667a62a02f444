"""Times APDUs to a Type 4 tag through pcscd, with pyscard, and prints each round trip in nanoseconds.

usage: pcsc_round_trips.py READER COUNT
"""

import sys
import time

from smartcard.System import readers

SELECT = list(bytes.fromhex("00A4040007D276000085010100"))


def main() -> None:
    connection = next(reader for reader in readers() if str(reader) == sys.argv[1]).createConnection()
    connection.connect()
    times: list[int] = []
    for _ in range(int(sys.argv[2])):
        start = time.perf_counter_ns()
        _, sw1, sw2 = connection.transmit(SELECT)
        times.append(time.perf_counter_ns() - start)
        if (sw1, sw2) != (0x90, 0x00):
            sys.exit(f"the card answered {sw1:02X}{sw2:02X}")
    print(*times, sep="\n")


if __name__ == "__main__":
    main()
