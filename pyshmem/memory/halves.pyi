from typing import Any

import numpy as np
from numpy.typing import NDArray

def widen(values: NDArray[Any], *, portable: bool = False) -> NDArray[np.float32]: ...
def narrow(values: NDArray[Any], out: NDArray[Any], *, portable: bool = False) -> NDArray[Any]: ...
