"""Views of NumPy arrays, for the C++ side."""

from os import PathLike
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from .lib import _core

Path = str | PathLike[str]
Picture = Path | NDArray[np.uint8]
Depth = Path | NDArray[np.uint16] | NDArray[np.floating[Any]]
PixelFormat = Literal["rgb", "bgr", "rgba", "bgra", "grey"]

PATH_TYPES = (str, PathLike)

_FORMATS = {
    name: (member, _core.channels_of(member))
    for name, member in _core.PixelFormat.__members__.items()
}


def _in_rows(array: NDArray[Any]) -> NDArray[Any]:
    """Copies only if it must. A crop has padded rows, and those are read in place."""
    if array.flags.carray:
        return array
    row = array[:1]
    in_place = row.flags.c_contiguous and array.flags.aligned and array.strides[0] >= row.nbytes
    return array if in_place else array.copy()


def image_view(picture: Picture, pixel_format: PixelFormat | None) -> _core.ImageView:
    if not isinstance(picture, np.ndarray):
        if isinstance(picture, PATH_TYPES):
            return _core.load_image(picture)
        raise TypeError(f"a picture is a path or a NumPy array, not {type(picture).__name__}")
    if picture.dtype != np.uint8:
        raise TypeError(f"pixels must be uint8, from 0 to 255, not {picture.dtype}")
    # The wrong order finds fewer fruit, or the wrong ripeness, with no sign of it.
    if pixel_format not in _FORMATS:
        raise ValueError(
            f"give the array's pixel format, one of {', '.join(_FORMATS)}; "
            "OpenCV's is 'bgr', and Pillow's 'rgb'"
        )
    member, channels = _FORMATS[pixel_format]
    if picture.shape[2:] != (channels,) and (picture.ndim, channels) != (2, 1):
        raise ValueError(
            f"'{pixel_format}' needs the shape (height, width, {channels}), not {picture.shape}"
        )
    return _core.view_image(_in_rows(picture), member)


def depth_view(depth: Depth) -> _core.DepthView:
    if isinstance(depth, PATH_TYPES):
        return _core.load_depth(depth)
    if depth.ndim < 2 or depth.shape[2:] not in ((), (1,)):
        raise ValueError(f"depth needs the shape (height, width), not {depth.shape}")
    if depth.dtype.kind == "f":
        return _core.view_depth(_in_rows(depth.astype(np.float32, copy=False)))
    if depth.dtype != np.uint16:
        raise TypeError(f"depth must be uint16 or floats, not {depth.dtype}")
    return _core.view_depth(_in_rows(depth))
