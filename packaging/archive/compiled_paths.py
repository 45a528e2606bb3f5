"""Takes the build machine's paths out of ELF files.

Left in, they would hide the host's certificates and settings. Worse, whoever could make such a
folder on the host would choose the plugins that root's agent loads.
"""

import re
import sys
from collections.abc import Iterable
from pathlib import Path

RHEL_CERTIFICATES = b"/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem"
# How a path below the environment starts, and what takes the place of both. The first match counts.
ON_THE_HOST = {
    b"/ssl/cacert.pem": RHEL_CERTIFICATES,
    b"/ssl/cert.pem": RHEL_CERTIFICATES,
    b"/ssl/certs": b"/etc/ssl/certs",
    # RHEL 9's openssl.cnf has settings that only Red Hat's OpenSSL accepts.
    b"/ssl": b"/etc/jobwarden/ssl",
    # The host's plugins were built for the host's libraries.
    b"/etc/gss": b"/etc/jobwarden/gss",
    b"/lib": b"/usr/lib/jobwarden",
    b"": b"",
}


def point_at_host(library: bytes, environment: Path) -> bytes:
    """conda wrote its prefix into these strings, and left zeros in the room that it did not use."""
    prefix = bytes(environment)

    def rewrite(found: re.Match[bytes]) -> bytes:
        text = found[1]
        for start, path in ON_THE_HOST.items():
            text = text.replace(prefix + start, path)
        if len(text) >= len(found[0]):
            sys.exit(f"a library has no room for {text.decode()}; use a shorter environment path")
        return text.ljust(len(found[0]), b"\0")

    return re.sub(b"(" + re.escape(prefix) + rb"[^\0]*)\0+", rewrite, library)


def blank_paths(program: bytes, folders: Iterable[Path]) -> bytes:
    """Ours are file names in assertions. They cannot shrink: other strings may share their ends."""
    for folder in map(bytes, folders):
        program = program.replace(b"\0" + folder + b"/", b"\0" + b"." * len(folder) + b"/")
    return program
