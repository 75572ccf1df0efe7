"""The vendor's measurements, read from checkouts of its three repositories."""

import csv
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

SAMPLES = "examples/01_simd_cpp_api/05_best_practices"
A2, A5 = "910B1", "950PR_958x"  # 24 and 32 cube cores, as the samples say
CHIPS_OF_TABLES = {"A2": "910B3", "A3": "910_9391"}  # catccos's own cost model gives its A2 20 cube cores
PTO_SAMPLES = {"gemm_performance": "910_9391", "matmul_mxfp8_performance": A5, "matmul_mxfp4_performance": A5}
FUSED, MATMUL, ALLGATHER = KINDS = "fused", "matmul alone", "allgather alone"
TWO_LAUNCHES = {"matmul_gelu_high_performance": ("matmul", "gelu")}  # the cases that add up to the unfused version


class Shape(NamedTuple):
    m: int  # the rows of one PE
    k: int
    n: int


def _rows(cases: str, *chips: str) -> list[tuple[str, str]]:
    return [(case, chip) for chip in chips for case in cases.split()]


_COPY_TABLES = "UB1 UB2 UB3", "L1-1 L1-2", "UB3 UB4", "L1-2 L1-3", "UB5 UB6", "L1-4 L1-5", "UB7 UB8", "L1-6 L1-7"
# For each sample, the case and the chip of each row of its last tables of launch times.
_LAST_ROWS = {
    "add_high_performance": _rows("0 1 2 3 4 5 6", A2) + _rows("0 1 2 3 4 5", A5),
    "matmul_basic_api_high_performance": _rows("1 2", A2, A5),
    "matmul_high_performance": _rows("0 1 2 3 4 5 6 7 8", A2, A5),
    "matmul_mxfp4_basic_api_high_performance": _rows("1", A5),
    "matmul_mxfp4_high_performance": _rows("1 2", A5),
    "matmul_mxfp4_tensor_api_high_performance": _rows("1", A5),
    "gelu_eltwise_high_performance": _rows("0 1 2 3", A5),
    "gelu_high_performance": _rows("0 1 2", A5),
    "matmul_gelu_high_performance": _rows("gelu matmul 1", A2) + _rows("gelu matmul 1 2", A5),
    "quant_group_matmul_high_performance": _rows("0 1 2", A2, A5),
    "bank_conflict_nd2nz": _rows("1 2", A2, A5),
    "data_copy": [row for cases in _COPY_TABLES for row in _rows(cases, A2, A5)],
}


def are_versions(sample: str, case: str, other: str) -> bool:
    """Whether two cases do the same job. Each table of the copy sample, and each PTO row, has a job of its own."""
    if sample in PTO_SAMPLES:
        return False
    return sample != "data_copy" or any({case, other} <= set(cases.split()) for cases in _COPY_TABLES)


def one_chip(asc_devkit: Path) -> dict[tuple[str, str, str], float]:
    """Microseconds by sample, case and chip. The three other samples give cycles of a loop, and no launch times."""
    points = {}
    for sample, rows in _LAST_ROWS.items():
        (page,) = (asc_devkit / SAMPLES).glob(f"*/{sample}/README_en.md")
        times = list(_launch_times(page.read_text("utf-8")))[-len(rows) :]
        points |= {(sample, *row): time for row, time in zip(rows, times, strict=True)}
    return points


def pto_matmuls(pto_isa: Path) -> dict[tuple[str, str, str], float]:
    """Microseconds by sample, shape and chip."""
    points = {}
    for sample, chip in PTO_SAMPLES.items():
        (page,) = pto_isa.glob(f"kernels/manual/*/{sample}/README.md")
        rows = re.findall(r"`m=(\d+)` `k=(\d+)` `n=(\d+)` \|.*\| ([\d.]+) \|", page.read_text("utf-8"))
        points |= {(sample, "x".join(shape), chip): 1000 * float(milliseconds) for *shape, milliseconds in rows}
    return points


def eight_pes(catccos: Path) -> Iterator[tuple[str, str, Shape, dict[str, float]]]:
    """Each row's table, chip and shape, and its microseconds by kind."""
    for path, cells in _table_rows(catccos):
        has_more = not cells[0].isdigit()  # the operator's name, and which matrices are transposed
        shape, times = (cells[1:4], cells[6:9]) if has_more else (cells[:3], cells[3:6])
        figures = dict(zip(KINDS, map(float, times), strict=True))
        yield path.stem, CHIPS_OF_TABLES[path.stem[-2:]], Shape(*map(int, shape)), figures


def transposed_shapes(catccos: Path) -> set[Shape]:
    """Those whose right matrix is stored transposed."""
    return {Shape(*map(int, cells[1:4])) for _, cells in _table_rows(catccos) if cells[5] == "1"}


def _table_rows(catccos: Path) -> Iterator[tuple[Path, list[str]]]:
    for path in sorted(catccos.glob("examples/allgather_matmul_dequant*/performance_data/*.csv")):
        lines = path.read_text("gbk").replace("\t", ",").splitlines()
        yield from ((path, cells) for cells in csv.reader(lines[1:]) if cells)


def _launch_times(page: str) -> Iterator[float]:
    """Columns count from the right, as a cell on the left may span several rows."""
    column = None
    for line in map(str.strip, page.splitlines()):
        is_markdown = line.startswith("|")
        cells = line.strip("|").split("|") if is_markdown else re.findall(r"<t[dh][^>]*>(.*?)</t[dh]>", line)
        headings = [at - len(cells) for at, cell in enumerate(cells) if cell.strip().startswith("Task Duration")]
        if len(cells) < 3 or headings:
            column = headings[0] if headings and len(cells) >= 3 else None
        elif column is not None and (number := re.fullmatch(r"[\s*]*([\d.]+)[\s*]*", cells[column])):
            yield float(number[1])
