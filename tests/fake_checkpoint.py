"""Writes a Pomona model in the layout of a YOLOv5 checkpoint, with neither PyTorch nor YOLOv5."""

import io
import json
import pickle
import zipfile

import numpy as np
from safetensors import safe_open
from safetensors.numpy import load_file


class Module:
    def __init__(self):
        self._modules, self._parameters = {}, {}

    def child(self, path):
        module = self
        for name in path:
            module = module._modules.setdefault(name, Module())
        return module


# A pickle names its classes, and these names are all that a reader can know them by.
KINDS = ("Conv", "Focus", "C3", "SPP", "SPPF", "Upsample", "Concat", "Detect", "SiLU", "ReLU")
for name in (*KINDS, "FloatStorage", "DoubleStorage", "_rebuild_tensor_v2"):
    globals()[name] = type(name, (Module,), {"__module__": __name__})


def new_module(kind):
    return globals()[kind]()


class Tensor:
    """Stored with its axes reversed and after three spare values, to try offsets and strides."""

    def __init__(self, values):
        self.values = np.asfortranarray(values)

    def __reduce__(self):
        storage = np.concatenate([np.zeros(3, self.values.dtype), self.values.ravel("F")])
        strides = tuple(step // self.values.itemsize for step in self.values.strides)
        return globals()["_rebuild_tensor_v2"], (storage, 3, self.values.shape, strides)


def network_from(model_file):
    with safe_open(model_file, "numpy") as file:
        description = json.loads(file.metadata()["model"])
    network = Module()
    network.names = dict(enumerate(description["class_names"]))
    layers = network.child(["model"])
    outputs = [layer["output"] for layer in description["layers"]]
    paths = {}
    for index, layer in enumerate(description["layers"]):
        module = layers._modules[str(index)] = new_module(layer["kind"])
        paths[layer["name"]] = [str(index), "conv"] if layer["kind"] == "Focus" else [str(index)]
        if layer["kind"] == "Conv":
            module._modules["act"] = new_module("SiLU")
            module.child(["conv"]).stride = (
                description["nodes"][layer["output"] - 2]["stride"],
            ) * 2
        if layer["kind"] == "Concat":
            module.f = [-1, outputs.index(description["nodes"][layer["output"]]["inputs"][1])]

    head = layers._modules[str(len(outputs))] = new_module("Detect")
    anchors = []
    for index, level in enumerate(description["head"]["levels"]):
        paths[f"head.stride{level['stride']}"] = [str(len(outputs)), "m", str(index)]
        sizes = [[anchor["width"], anchor["height"]] for anchor in level["anchors"]]
        anchors.append(np.array(sizes) / level["stride"])
    head._parameters["anchors"] = Tensor(np.array(anchors))

    for key, values in load_file(model_file).items():
        prefix = next(prefix for prefix in paths if key.startswith(prefix + "."))
        *inner, leaf = key[len(prefix) + 1 :].split(".")
        layers.child(paths[prefix] + inner)._parameters[leaf] = Tensor(values)
    return network


def save(checkpoint, path):
    with zipfile.ZipFile(path, "w") as archive:

        class Pickler(pickle.Pickler):
            def persistent_id(self, value):
                if not isinstance(value, np.ndarray):
                    return None
                key = str(len(archive.namelist()))
                archive.writestr(f"best/data/{key}", value.tobytes())
                kind = "FloatStorage" if value.dtype == np.float32 else "DoubleStorage"
                return ("storage", globals()[kind], key, "cpu", value.size)

        data = io.BytesIO()
        Pickler(data, protocol=2).dump(checkpoint)
        archive.writestr("best/data.pkl", data.getvalue())
