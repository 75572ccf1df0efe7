"""A 1024 x 1024 x 1024 float16 Blaze matmul, against NumPy's float32 matmul. Both run on one thread."""

import numpy as np
from harness import Scoreboard, seconds
from threadpoolctl import threadpool_limits

from pyshmem.device import blaze

SIDE, ROUNDS = 1024, 9


def main() -> None:
    a, b = np.random.default_rng(0).uniform(-1, 1, (2, SIDE, SIDE)).astype(np.float16)
    wide_a, wide_b = a.astype(np.float32), b.astype(np.float32)
    with threadpool_limits(1):
        np.testing.assert_allclose(blaze.matmul(a, b), wide_a @ wide_b, rtol=1e-3, atol=1e-3)
        rounds = [(seconds(lambda: blaze.matmul(a, b)), seconds(lambda: wide_a @ wide_b)) for _ in range(ROUNDS)]
    ours, numpys = np.median(rounds, axis=0)
    board = Scoreboard()
    detail = f"{ours * 1e3:.0f} ms against {numpys * 1e3:.1f} ms"
    board.at_most(f"blaze.matmul, {SIDE}^3 float16: time over NumPy's float32", ours / numpys, 8, detail)
    board.finish()


if __name__ == "__main__":
    main()
