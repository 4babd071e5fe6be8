"""Measures the ciphers beside `openssl speed`, on one core, in messages of 16 KiB."""

import subprocess

from program import ROOT


def openssl_rate(cipher: str, *options: str) -> float:
    command = [
        "openssl",
        "speed",
        "-mr",
        "-seconds",
        "1",
        "-bytes",
        "16384",
        "-evp",
        cipher.lower(),
    ]
    output = subprocess.check_output([*command, *options], text=True, stderr=subprocess.DEVNULL)
    [line] = [line for line in output.splitlines() if line.startswith("+F:")]
    return float(line.split(":")[-1])


def main() -> None:
    subprocess.check_call(["make", "-s", "build/release/tls-speed"], cwd=ROOT)
    for line in subprocess.check_output(ROOT / "build/release/tls-speed", text=True).splitlines():
        cipher, sealed, opened = line.split()
        for verb, ours, options in ("seals", sealed, []), ("opens", opened, ["-decrypt"]):
            theirs = openssl_rate(cipher, *options)
            print(
                f"{cipher} {verb} {float(ours) / 1e6:.0f} MB/s,"
                f" {float(ours) / theirs:.0%} of OpenSSL's {theirs / 1e6:.0f}"
            )


if __name__ == "__main__":
    main()
