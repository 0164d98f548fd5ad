import enum
from collections.abc import Sequence
from os import PathLike
from typing import Any

from numpy.typing import NDArray

_Path = str | PathLike[str]

class Error(RuntimeError): ...

class PixelFormat(enum.Enum):
    rgb = 0
    bgr = 1
    rgba = 2
    bgra = 3
    grey = 4

class ImageView: ...

class DepthView:
    unit: float

def channels_of(pixel_format: PixelFormat, /) -> int: ...
def load_image(file: _Path, /) -> ImageView: ...
def view_size(width: int, height: int, /) -> ImageView: ...
def view_image(pixels: NDArray[Any], pixel_format: PixelFormat, /) -> ImageView: ...
def load_depth(file: _Path, /) -> DepthView: ...
def view_depth(depth: NDArray[Any], /) -> DepthView: ...

class Detector:
    def __init__(
        self,
        model: _Path,
        confidence: float | None,
        iou: float | None,
        size: int | None,
        tile: bool,
        threads: int,
        device: str,
    ) -> None: ...
    def detect(self, image: ImageView, confidence: float | None) -> bytearray: ...
    def detect_file(self, photo: _Path, confidence: float | None) -> bytearray: ...
    @property
    def class_names(self) -> list[str]: ...
    @property
    def confidence(self) -> float: ...

class Tracker:
    def __init__(self, confidence: float, /) -> None: ...
    @staticmethod
    def weakest_score(confidence: float, /) -> float: ...
    def update(self, records: bytes, frame: ImageView, /) -> tuple[bytearray, list[int]]: ...
    def finish(self) -> None: ...
    def counts(self) -> dict[int, int]: ...

class Camera:
    width: int
    height: int
    fx: float
    fy: float
    cx: float
    cy: float
    distortion: Sequence[float]
    baseline: float
    def __init__(
        self,
        *,
        width: int,
        height: int,
        fx: float,
        fy: float,
        cx: float,
        cy: float,
        distortion: Sequence[float] = ...,
        baseline: float = 0,
    ) -> None: ...
    @staticmethod
    def read(file: _Path, rectified: bool = False) -> Camera: ...

class Ball:
    @property
    def centre(self) -> list[float]: ...
    @property
    def diameter(self) -> float: ...
    @property
    def visible(self) -> float: ...
    @property
    def quality(self) -> float: ...

class Location:
    @property
    def ball(self) -> Ball | None: ...
    @property
    def why_unknown(self) -> str: ...

def locate(
    records: bytes, picture: ImageView, camera: Camera, depth: DepthView, /
) -> list[Location]: ...
def locate_in_stereo(
    records: bytes, left: ImageView, camera: Camera, right: ImageView, /
) -> list[Location]: ...

class Robot:
    robot_from_camera: Sequence[float]
    @staticmethod
    def read(file: _Path, class_names: Sequence[str]) -> Robot: ...

def order_picks(
    records: bytes, locations: Sequence[Location], robot: Robot, /
) -> tuple[list[tuple[int, list[float]]], dict[int, str]]: ...
