"""Fruit detection for picking robots."""

from ._commands import count, evaluate, train
from ._detector import Detector
from ._fruits import Fruits
from ._robot import Pick, PickList, Tracker, locate, pick
from .lib._core import Ball, Camera, Error, Location, Robot

__all__ = [
    "Ball",
    "Camera",
    "Detector",
    "Error",
    "Fruits",
    "Location",
    "Pick",
    "PickList",
    "Robot",
    "Tracker",
    "count",
    "evaluate",
    "locate",
    "pick",
    "train",
]
