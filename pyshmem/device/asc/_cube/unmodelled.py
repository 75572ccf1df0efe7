"""The image unit, and the other forms of the 3-D load. Their instructions raise NotModelled."""

from collections.abc import Callable
from typing import Any, NoReturn

from pyshmem.base.naming import published
from pyshmem.errors import NotModelled

__all__ = [
    "AippChannelPaddingParams",
    "AippColorSpaceConvParams",
    "AippDataTypeConvParams",
    "AippPaddingParams",
    "AippParams",
    "AippSingleLineParams",
    "AippSwapParams",
    "LoadImageToLocalParams",
    "LoadData3DParamsV1",
    "LoadData3DParamsV2Pro",
    "LoadDataRepeatParam",
    "load_image_to_local",
    "set_aipp_functions",
    "set_load_data_boundary",
    "set_load_data_padding_value",
    "set_load_data_repeat",
]

_INSTEAD = {
    "image": "prepare the image on the host, and copy it in with data_copy",
    "3-D load": "use LoadData3DParamsV2, or LoadData2DParams for a plain matrix",
    "sparse Matmul": "expand the matrix on the host, or use load_data_with_sparse and mmad_with_sparse",
}


def not_modelled(call: str, unit: str) -> NotModelled:
    return NotModelled(f"{call} needs the {unit} unit, which is not modelled", fix=_INSTEAD[unit])


def _instruction(name: str, unit: str) -> Callable[..., NoReturn]:
    def refuse(*args: Any, **keywords: Any) -> NoReturn:
        raise not_modelled(name, unit)

    return published(refuse, name, f"Not modelled: it needs the {unit} unit.")


class _Params:
    """Not modelled: only instructions that raise NotModelled take this."""

    def __init__(self, *args: Any, **fields: Any) -> None:
        vars(self).update(fields)


class AippChannelPaddingParams(_Params): ...


class AippColorSpaceConvParams(_Params): ...


class AippDataTypeConvParams(_Params): ...


class AippPaddingParams(_Params): ...


class AippParams(_Params): ...


class AippSingleLineParams(_Params): ...


class AippSwapParams(_Params): ...


class LoadImageToLocalParams(_Params): ...


class LoadData3DParamsV1(_Params): ...


class LoadData3DParamsV2Pro(_Params): ...


class LoadDataRepeatParam(_Params): ...


LOAD_3D_PARAMS = (LoadData3DParamsV1, LoadData3DParamsV2Pro)

load_image_to_local = _instruction("load_image_to_local", "image")
set_aipp_functions = _instruction("set_aipp_functions", "image")
set_load_data_boundary = _instruction("set_load_data_boundary", "3-D load")
set_load_data_padding_value = _instruction("set_load_data_padding_value", "3-D load")
set_load_data_repeat = _instruction("set_load_data_repeat", "3-D load")
