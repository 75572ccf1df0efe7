"""Which published timings the model may be fitted to, and which are held out. No rule here looks at a time."""

import zlib

from published import PTO_SAMPLES

PARTS = "fitted", "held out", "fresh"  # the fresh points came after the held-out ones had been read

# The first sample by name in each of the five folders, and `data_copy`, whose figures were known beforehand.
FITTED_SAMPLES = (
    "add_high_performance",
    "matmul_basic_api_high_performance",
    "gelu_eltwise_high_performance",
    "matmul_gelu_high_performance",
    "bank_conflict_3510",
    "data_copy",
)
# The first four rows of the A3's tables were seen before the split. So these shapes are held out nowhere.
SEEN_SHAPES = ((1794, 3072, 1536), (1021, 2048, 4096), (1021, 2560, 4096), (832, 2048, 17920))


def half_of_sample(sample: str) -> str:
    return "fitted" if sample in FITTED_SAMPLES else "fresh" if sample in PTO_SAMPLES else "held out"


def half_of_shape(m: int, k: int, n: int) -> str:
    """A shape is on one side in all six tables of eight PEs, so that no held-out row has a fitted twin."""
    is_fitted = (m, k, n) in SEEN_SHAPES or zlib.crc32(f"{m},{k},{n}".encode()) % 3 == 0
    return "fitted" if is_fitted else "held out"
