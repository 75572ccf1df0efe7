"""Arrays over symmetric memory."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

__all__ = ["SymmetricArray"]


class SymmetricArray(np.ndarray[Any, np.dtype[Any]]):
    """An array in the symmetric heap. Its slices and views are symmetric too; results computed from it are not."""

    def __array_wrap__(self, array: NDArray[Any], context: Any = None, return_scalar: bool = False, /) -> Any:
        return array[()] if return_scalar else array
