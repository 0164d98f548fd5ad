from ._arrays import PATH_TYPES, Path, Picture, PixelFormat, image_view
from ._fruits import Fruits, unpacked
from .lib import _core


class Detector:
    """Finds fruit. Threads may share one, and the GIL is released while it works.

    `model` is a Pomona model, a YOLOv5 .pt, or "starter". The options are those of `pomona detect`,
    and what is left as None comes from the model.
    """

    def __init__(
        self,
        model: Path = "starter",
        *,
        conf: float | None = None,
        iou: float | None = None,
        imgsz: int | None = None,
        tile: bool = False,
        threads: int = 0,
        device: str = "cpu",
    ) -> None:
        self._core = _core.Detector(model, conf, iou, imgsz, tile, threads, device)
        self.class_names = tuple(self._core.class_names)

    @property
    def conf(self) -> float:
        """The lowest score that counts."""
        return self._core.confidence

    def detect(
        self,
        picture: Picture,
        pixel_format: PixelFormat | None = None,
        *,
        conf: float | None = None,
    ) -> Fruits:
        """Best score first. An array needs its `pixel_format`; `conf` holds for this call only."""
        if isinstance(picture, PATH_TYPES):
            records = self._core.detect_file(picture, conf)
        else:
            records = self._core.detect(image_view(picture, pixel_format), conf)
        return unpacked(records, self.class_names)
