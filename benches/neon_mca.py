#!/usr/bin/env python3
"""Estimates with llvm-mca the cycles per element of nc's NEON loops and of Clang's.

Each kernel is a pair of files, NAME.nc and NAME.c, that do the same work on the same
arrays. Both are compiled and disassembled. A loop is a run of instructions whose only
branch goes back to its start. Following its integer arithmetic gives the bytes by which
each address moves in an iteration. The slowest address belongs to the array with the
smallest records, whose size the kernel's signature gives, so their ratio is the number
of elements. A main loop takes at least half as many as the widest. Where one compiler
has more such loops than the other, its narrowest are tails. A kernel's figure is the
sum over its main loops.
"""

import argparse
import json
import re
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

ITERATIONS = 1000
BRANCH = re.compile(r"b|b\.\w+|bl|blr|br|cbn?z|tbn?z|ret")
ADDRESS = re.compile(r"\[(x\d+|sp)(?:, ([^\]]*))?\](!|, #\S+|, x\d+)?$")

# What each register holds, or None if that is not known.
Registers = dict[str, int | None]


@dataclass(frozen=True)
class Instruction:
    mnemonic: str
    operands: str

    def __str__(self) -> str:
        return f"{self.mnemonic} {self.operands}"


@dataclass(frozen=True)
class Estimate:
    elements: int
    cycles: float
    body: list[Instruction]


def main() -> None:
    options = parse_arguments()
    print(
        "| kernel | nc, elements | nc, cycles | Clang, elements | Clang, cycles | ratio |"
    )
    print("|---|---|---|---|---|---|")
    ratios = []
    for name in options.kernels:
        ours, theirs = estimate_both(name, options)
        ratios.append(per_element(ours) / per_element(theirs))
        print(f"| `{name}` | {cells(ours)} | {cells(theirs)} | {ratios[-1]:.2f} |")
        if options.verbose:
            for loop in ours + theirs:
                print(*loop.body, "", sep="\n", file=sys.stderr)
    print(
        f"\nThe geometric mean of the ratios is {statistics.geometric_mean(ratios):.2f}."
    )


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path, help="holds NAME.nc and NAME.c")
    parser.add_argument("kernels", nargs="+", metavar="NAME")
    for tool in ["nc", "clang", "llvm-mca", "llvm-objdump"]:
        parser.add_argument(f"--{tool}", default=tool, metavar="PROGRAM")
    parser.add_argument("--cpu", default="neoverse-v2", help="llvm-mca's model")
    parser.add_argument(
        "--separate-steps",
        action="store_true",
        help="time each post-indexed access as an access and an addition",
    )
    parser.add_argument("--verbose", action="store_true", help="print the loops")
    return parser.parse_args()


def estimate_both(
    name: str, options: argparse.Namespace
) -> tuple[list[Estimate], list[Estimate]]:
    source, twin = (options.directory / f"{name}.{suffix}" for suffix in ["nc", "c"])
    record = smallest_record(source.read_text())
    with tempfile.TemporaryDirectory() as directory:
        library, compiled = Path(directory, "nc.so"), Path(directory, "clang.o")
        run(
            options.nc,
            "compile",
            source,
            "--target=neon",
            "--fp-model=fast",
            "-o",
            library,
        )
        flags = ["-O3", "-ffast-math", "--target=aarch64-linux-gnu", "-ffreestanding"]
        run(options.clang, *flags, "-c", twin, "-o", compiled)
        ours, theirs = (estimate(path, record, options) for path in [library, compiled])
    count = min(len(ours), len(theirs))
    if count == 0:
        sys.exit(f"{name}: one of the compilers made no loop that steps through memory")
    return ours[:count], theirs[:count]


def per_element(main_loops: list[Estimate]) -> float:
    return sum(loop.cycles / loop.elements for loop in main_loops)


def cells(main_loops: list[Estimate]) -> str:
    elements = ", ".join(str(loop.elements) for loop in main_loops)
    return f"{elements} | {per_element(main_loops):.3f}"


def run(*command: str | Path, text: str | None = None) -> str:
    return subprocess.run(
        command, input=text, stdout=subprocess.PIPE, text=True, check=True
    ).stdout


def smallest_record(source: str) -> int:
    """The fewest bytes that an array of the kernel has for each step along its last sized axis."""
    sizes = set(re.findall(r"(\w+): size", source))
    records = []
    for kind, bits, extents in re.findall(r"\[([a-z])(\d+); ([^\]]*)\]", source):
        record = int(bits) // (4 if kind == "c" else 8)
        for extent in reversed(extents.split(",")):
            if sizes.intersection(re.findall(r"\w+", extent)):
                records.append(record)
                break
            if not extent.strip().isdigit():
                break
            record *= int(extent)
    return min(records)


def estimate(path: Path, record: int, options: argparse.Namespace) -> list[Estimate]:
    """The loops that may be main ones, widest first."""
    listing = run(
        options.llvm_objdump, "-d", "--no-show-raw-insn", "--no-print-imm-hex", path
    )
    found = [(slowest_address(body) // record, body) for body in loops(listing)]
    found.sort(key=lambda loop: -loop[0])
    wide = [
        (elements, body) for elements, body in found if 2 * elements >= found[0][0] > 0
    ]
    return [Estimate(elements, cycles(body, options), body) for elements, body in wide]


def loops(listing: str) -> Iterator[list[Instruction]]:
    """Each loop, with its branch aimed at the label `top`."""
    straight: dict[int, Instruction] = {}
    for place, mnemonic, rest in re.findall(
        r"^ *(\w+):[ \t]+(\S+)(.*)", listing, re.MULTILINE
    ):
        operands = re.sub(r"<.*|//.*", "", rest).strip()
        if not BRANCH.fullmatch(mnemonic):
            straight[int(place, 16)] = Instruction(mnemonic, operands)
            continue
        target = re.search(r"0x\w+$", operands)
        if target and (top := int(target[0], 16)) in straight:
            body = [instruction for at, instruction in straight.items() if at >= top]
            yield [*body, Instruction(mnemonic, operands.replace(target[0], "top"))]
        straight = {}


def slowest_address(body: list[Instruction]) -> int:
    """The fewest bytes by which an address that moves at all does so in an iteration, or 0."""
    # A step that depends on what the registers held at first differs between the two runs.
    first, second = (address_steps(body, seed) for seed in [1_000_003, 7_000_009])
    return min(
        (abs(a) for a, b in zip(first, second, strict=True) if a and a == b), default=0
    )


def address_steps(body: list[Instruction], seed: int) -> list[int | None]:
    """Runs the integer arithmetic of a loop, and gives the step of each access if it is steady."""
    registers: Registers = defaultdict(lambda: (seed + len(registers)) ** 2)
    registers["xzr"] = 0
    rounds = [
        [execute(instruction, registers) for instruction in body] for _ in range(4)
    ]
    return [
        None if a is None or b is None or c is None or b - a != c - b else c - b
        for _, a, b, c in zip(*rounds, strict=True)
    ]


def execute(instruction: Instruction, registers: Registers) -> int | None:
    """Gives the address that an instruction touches. A result that is not followed becomes None."""
    mnemonic, operands = instruction.mnemonic, instruction.operands
    if access := ADDRESS.search(operands):
        base, offset, update = access.groups()
        address = total(registers[base], value(offset or "#0", registers))
        if update:
            registers[base] = (
                address
                if update == "!"
                else total(address, value(update[2:], registers))
            )
        if mnemonic.startswith("ld"):
            loaded = re.findall(r"\b[wx](\d+)", operands[: access.start()])
            registers.update({f"x{number}": None for number in loaded})
        return address
    written = re.fullmatch(r"[wx](\d+), ([^,]*)(?:, (.*))?", operands)
    if written and not re.fullmatch(r"c?cm[pn]|tst|cbn?z|tbn?z", mnemonic):
        number, left, right = written.groups()
        result = None
        if mnemonic == "mov":
            result = value(left, registers)
        elif mnemonic == "lsl":
            result = value(f"{left}, lsl {right}", registers)
        elif mnemonic in ["add", "adds", "sub", "subs"]:
            term = value(right, registers)
            result = total(
                value(left, registers), term if "add" in mnemonic else term and -term
            )
        registers[f"x{number}"] = result
    return None


def value(operand: str, registers: Registers) -> int | None:
    """Of an immediate or a register, which may be shifted."""
    parts = re.fullmatch(r"(?:#(-?\d+)|(x\w+|sp))(?:, lsl #(\d+))?", operand)
    if not parts:
        return None
    unshifted = int(parts[1]) if parts[1] else registers[parts[2]]
    return unshifted and unshifted << int(parts[3] or 0)


def total(left: int | None, right: int | None) -> int | None:
    return None if left is None or right is None else left + right


def separate_step(instruction: Instruction) -> list[Instruction]:
    """llvm-mca can make a stepped pointer wait for the data, which lengthens a loop's chain."""
    access = ADDRESS.search(instruction.operands)
    if not access or access[3] in [None, "!"]:
        return [instruction]
    plain = Instruction(instruction.mnemonic, instruction.operands[: access.start(3)])
    return [plain, Instruction("add", f"{access[1]}, {access[1]}{access[3]}")]


def cycles(body: list[Instruction], options: argparse.Namespace) -> float:
    if options.separate_steps:
        body = [part for instruction in body for part in separate_step(instruction)]
    flags = [
        "-mtriple=aarch64",
        f"-mcpu={options.cpu}",
        f"-iterations={ITERATIONS}",
        "-json",
    ]
    report = json.loads(
        run(options.llvm_mca, *flags, text="\n".join(["top:", *map(str, body), ""]))
    )
    return float(report["CodeRegions"][0]["SummaryView"]["TotalCycles"]) / ITERATIONS


if __name__ == "__main__":
    main()
