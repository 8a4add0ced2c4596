"""Reads from the programs' headers where they can run, so that no package promises more."""

from __future__ import annotations

import re
import struct
from dataclasses import dataclass

_ELF_64 = b"\x7fELF\x02\x01"
_MACH_O_64 = b"\xcf\xfa\xed\xfe"
_ELF_MACHINES = {62: "x86_64", 183: "aarch64"}
_MACH_O_MACHINES = {0x01000007: "x86_64", 0x0100000C: "arm64"}
_SHT_GNU_VERNEED = 0x6FFFFFFE


@dataclass(frozen=True)
class Platform:
    """The system and the machine are named as `uname` names them, in lower case."""

    system: str
    machine: str
    # The oldest glibc 2.N that will do. It is None if the programs use no glibc.
    glibc: int | None = None

    @property
    def is_arm(self) -> bool:
        return self.machine != "x86_64"


# The platforms that a release has.
PLATFORMS = [Platform("darwin", machine) for machine in _MACH_O_MACHINES.values()] + [
    Platform("linux", machine) for machine in _ELF_MACHINES.values()
]


def platform_of(programs: list[bytes]) -> Platform:
    """Raises ValueError unless all are executables of one supported platform."""
    platforms = [_read(program) for program in programs]
    first = platforms[0]
    if any((it.system, it.machine) != (first.system, first.machine) for it in platforms):
        raise ValueError("they are built for different platforms")
    return max(platforms, key=lambda platform: platform.glibc or 0)


def _read(program: bytes) -> Platform:
    if program.startswith(_ELF_64):
        if machine := _ELF_MACHINES.get(int.from_bytes(program[18:20], "little")):
            return Platform("linux", machine, _newest_glibc(program))
    elif program.startswith(_MACH_O_64):
        if machine := _MACH_O_MACHINES.get(int.from_bytes(program[4:8], "little")):
            return Platform("darwin", machine)
    raise ValueError("each must be a native program for Linux or macOS, on x86-64 or arm64")


def _newest_glibc(elf: bytes) -> int | None:
    (table,) = struct.unpack_from("<Q", elf, 0x28)
    entry_size, count = struct.unpack_from("<HH", elf, 0x3A)
    # Each section gives its type, offset, size and linked section.
    sections = [struct.unpack_from("<4xI16xQQI", elf, table + i * entry_size) for i in range(count)]
    for kind, _, _, link in sections:
        if kind == _SHT_GNU_VERNEED:
            _, offset, size, _ = sections[link]
            minors = re.findall(rb"GLIBC_2\.(\d+)", elf[offset : offset + size])
            return max(map(int, minors), default=None)
    return None
