"""From boxes to picks, one frame at a time."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ._arrays import Depth, Picture, PixelFormat, depth_view, image_view
from ._fruits import Fruits, packed, unpacked
from .lib import _core


class Tracker:
    """Gives each fruit one id while the camera moves.

    It judges a fruit by all its scores against `conf`, the detector's. So detect down to
    `weakest_score` for it. For boxes that have passed a threshold already, give 0.
    """

    def __init__(self, conf: float) -> None:
        self._core = _core.Tracker(conf)
        self._class_names: Sequence[str] = ()
        self.weakest_score = _core.Tracker.weakest_score(conf)

    def update(
        self, fruits: Fruits, frame: Picture, pixel_format: PixelFormat | None = None
    ) -> Fruits:
        """The same fruit, with `ids`, and with the class that each one's track has voted for."""
        records, ids = self._core.update(packed(fruits), image_view(frame, pixel_format))
        self._class_names = fruits.class_names
        return unpacked(records, fruits.class_names, np.array(ids, np.int64))

    def finish(self) -> None:
        """After the last frame: counts the fruit that have only just come into view."""
        self._core.finish()

    @property
    def counts(self) -> Counter[str]:
        counts: Counter[str] = Counter()
        for class_id, count in self._core.counts().items():
            counts[self._class_names[class_id]] += count
        return counts


def locate(
    fruits: Fruits,
    camera: _core.Camera,
    picture: Picture,
    *,
    depth: Depth | None = None,
    depth_unit: float | None = None,
    right: Picture | None = None,
    pixel_format: PixelFormat | None = None,
) -> list[_core.Location]:
    """Each fruit's place, from `depth` aligned with `picture`, or from the `right` one of a pair.

    Depth is in millimetres if it is uint16, and else in metres, unless `depth_unit` gives metres.
    """
    if right is not None and depth is None:
        left_view, right_view = image_view(picture, pixel_format), image_view(right, pixel_format)
        return _core.locate_in_stereo(packed(fruits), left_view, camera, right_view)
    if depth is None or right is not None:
        raise TypeError("give either depth or right")
    view = depth_view(depth)
    if depth_unit is not None:
        if not depth_unit > 0:
            raise ValueError(f"depth_unit must be above 0, not {depth_unit}")
        view.unit = depth_unit
    if isinstance(picture, np.ndarray):
        size = _core.view_size(picture.shape[1], picture.shape[0])
    else:
        size = image_view(picture, None)
    return _core.locate(packed(fruits), size, camera, view)


class Pick(NamedTuple):
    row: int  # in the Fruits
    position: list[float]  # in metres, in the robot's frame


class PickList(NamedTuple):
    picks: list[Pick]  # first to last
    left: dict[int, str]  # the reason, by row


def pick(fruits: Fruits, locations: Sequence[_core.Location], robot: _core.Robot) -> PickList:
    picks, left = _core.order_picks(packed(fruits), locations, robot)
    return PickList([Pick(*entry) for entry in picks], left)
