from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    import supervision

# The layout of C++'s Fruit.
_RECORD = np.dtype([("box", np.float32, 4), ("score", np.float32), ("class_id", np.int32)])


@dataclass(frozen=True, eq=False)
class Fruits:
    """The fruit in one picture, one row each. Index it with a mask, a slice or row numbers."""

    boxes: NDArray[np.float32]  # x1, y1, x2, y2, in the upright picture's pixels
    scores: NDArray[np.float32]
    class_ids: NDArray[np.int32]
    class_names: Sequence[str]  # the model's, by class id
    ids: NDArray[np.int64] | None = None  # from a Tracker; 0 until a fruit is counted

    def __len__(self) -> int:
        return len(self.scores)

    def __getitem__(self, rows: int | slice | Sequence[int] | NDArray[Any]) -> "Fruits":
        kept = np.atleast_1d(np.arange(len(self))[rows])
        ids = None if self.ids is None else self.ids[kept]
        return Fruits(
            self.boxes[kept], self.scores[kept], self.class_ids[kept], self.class_names, ids
        )

    @property
    def names(self) -> list[str]:
        """Each fruit's class."""
        return [self.class_names[class_id] for class_id in self.class_ids]

    def to_supervision(self) -> "supervision.Detections":
        import supervision

        return supervision.Detections(
            xyxy=np.array(self.boxes),
            confidence=np.array(self.scores),
            class_id=self.class_ids.astype(int),
            tracker_id=None if self.ids is None else np.where(self.ids > 0, self.ids, -1),
            data={"class_name": np.array(self.names, dtype=str)},
        )


def unpacked(
    records: bytearray, class_names: Sequence[str], ids: NDArray[np.int64] | None = None
) -> Fruits:
    rows = np.frombuffer(records, _RECORD)
    return Fruits(rows["box"], rows["score"], rows["class_id"], class_names, ids)


def packed(fruits: Fruits) -> bytes:
    rows = np.empty(len(fruits), _RECORD)
    rows["box"] = np.reshape(fruits.boxes, (len(fruits), 4))
    rows["score"], rows["class_id"] = fruits.scores, fruits.class_ids
    return rows.tobytes()
