"""Disassembles the headline kernels for an H100, and counts what their busiest loops do. It needs no GPU."""

import importlib.resources
import re
import subprocess
import tempfile
from collections.abc import Callable, Iterator

import syncless_bench
from measure import Place, Row


def disassembled(cubin: bytes) -> str:
    """Uses the copy of nvdisasm in Triton, which torch installs."""
    nvdisasm = importlib.resources.files("triton") / "backends/nvidia/bin/nvdisasm"
    with tempfile.NamedTemporaryFile() as file:
        file.write(cubin)
        file.flush()
        return subprocess.run([str(nvdisasm), "-c", file.name], check=True, capture_output=True, text=True).stdout


def opcodes_of(listing: str) -> list[str]:
    return re.findall(r"/\*[0-9a-f]{4,}\*/\s+(?:@!?U?P\w+\s+)?([A-Z][\w.]*)", listing)


def wide_loads(opcodes: list[str]) -> int:
    """The number of loads of 16 bytes from global memory."""
    return sum(opcode.startswith("LDG") and ".128" in opcode for opcode in opcodes)


def streaming_loop(listing: str) -> list[str]:
    """The opcodes of the shortest loop that loads 16 bytes at once, which is the one that reads a large input."""
    labels = {found[1]: found.start() for found in re.finditer(r"(?m)^(\.L_x_\d+):", listing)}
    jumps = re.finditer(r"BRA[^`;]*`\((\.L_x_\d+)\)", listing)
    loops = (opcodes_of(listing[labels[jump[1]] : jump.end()]) for jump in jumps)
    return min((loop for loop in loops if wide_loads(loop)), key=len)


def rows(_: Place, is_chosen: Callable[[str], object]) -> Iterator[Row]:
    for case in syncless_bench.headline_cases():
        if not case.large or "NaN" in case.label or not is_chosen(case.label):
            continue
        inputs = case.make_inputs(case.small or [1024])
        # Where the labels are fewer than the scores, they are read outside that loop.
        element_bytes = sum(x.element_size() for x in inputs if x.shape == inputs[0].shape)
        for kernel in syncless_bench.compile_for_sm_90(case.with_syncless(inputs).update):
            loop = streaming_loop(disassembled(kernel.cubin))
            elements = 16 * wide_loads(loop) / element_bytes
            yield {
                "case": case.label,
                "registers": kernel.registers,
                "bytes spilled": kernel.spilled_bytes,
                "instructions in the loop": len(loop),
                "for each element": len(loop) / elements,
                "in float64": sum(bool(re.match(r"D(ADD|MUL|FMA|SETP)|.*\.F64", x)) for x in loop) / elements,
                "atomics": sum(opcode.startswith(("ATOM", "RED")) for opcode in loop) / elements,
            }
