"""The papers' blocks in plain NumPy, straight from their equations, on maps of [channels, y, x].

All executors run one graph, so their agreement cannot show that the graph is right. This can.
"""

import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view


class Scope:
    """The weights under one name: `scope.cv1.conv["weight"]`."""

    def __init__(self, weights, name):
        self._weights, self._name = weights, name

    def __getattr__(self, part):
        return Scope(self._weights, f"{self._name}.{part}")

    def __getitem__(self, part):
        return self._weights[f"{self._name}.{part}"].astype(np.float64)

    def per_channel(self, part):
        return self[part][:, None, None]


def sigmoid(x):
    return (1 + np.tanh(x / 2)) / 2


def relu(x):
    return np.maximum(x, 0)


def softmax(x):
    powers = np.exp(x - x.max(axis=-1, keepdims=True))
    return powers / powers.sum(axis=-1, keepdims=True)


def windows(x, side, fill):
    padded = np.pad(x, [(0, 0), (side // 2,) * 2, (side // 2,) * 2], constant_values=fill)
    return sliding_window_view(padded, (side, side), axis=(1, 2))


def conv(w, x):
    return np.einsum(
        "oikl,iyxkl->oyx", w["weight"], windows(x, w["weight"].shape[-1], 0), optimize=True
    )


def biased_conv(w, x):
    return conv(w, x) + w.per_channel("bias")


def affine(w, x):
    return x * w.per_channel("weight") + w.per_channel("bias")


def batch_norm(w, x, epsilon=1e-3):
    return affine(
        w, (x - w.per_channel("running_mean")) / np.sqrt(w.per_channel("running_var") + epsilon)
    )


def conv_norm(w, x):
    return batch_norm(w.bn, conv(w.conv, x))


def silu(x):
    return x * sigmoid(x)


def conv_block(w, x):
    return silu(conv_norm(w, x))


def focus(w, x):
    phases = [x[:, dy::2, dx::2] for dy, dx in [(0, 0), (1, 0), (0, 1), (1, 1)]]
    return conv_block(w, np.concatenate(phases))


def cbam(w, x):
    pooled = [pool(x, axis=(1, 2), keepdims=True) for pool in (np.mean, np.max)]
    x = x * sigmoid(sum(conv(w.fc2, relu(conv(w.fc1, each))) for each in pooled))
    return x * sigmoid(conv(w.spatial, np.stack([x.mean(axis=0), x.max(axis=0)])))


def self_attention(w, x, heads=4):
    channels, height, width = x.shape

    def resample(table, length):
        places = (np.arange(length) + 0.5) * 20 / length - 0.5
        return np.stack([np.interp(places, np.arange(20), row) for row in table])

    def by_head(values):
        return values.reshape(heads, channels // heads, height * width)

    positions = resample(w.positions["rows"], height)[:, :, None]
    positions = positions + resample(w.positions["columns"], width)[:, None, :]
    q, k, v = (by_head(conv(part, x)) for part in (w.query, w.key, w.value))
    logits = np.einsum("hdi,hdj->hij", q, k) + np.einsum("hdi,hdj->hij", q, by_head(positions))
    shares = softmax(logits / math.sqrt(channels // heads))
    return np.einsum("hij,hdj->hdi", shares, v).reshape(x.shape)


def cbt(w, x):
    inner, block = conv_block(w.cv1, x), getattr(w.transformer, "0")
    inner = inner + conv_block(
        block.cv2, self_attention(block.attention, conv_block(block.cv1, inner))
    )
    return conv_block(w.cv3, np.concatenate([inner, conv_block(w.cv2, x)]))


def lightweight_mlp(w, s):
    def group_norm(norm, x):
        return affine(norm, (x - x.mean()) / np.sqrt(x.var() + 1e-5))

    depthwise = group_norm(w.norm1, s) * w.depthwise.conv.per_channel("weight")
    mixed = conv_block(w.pointwise, silu(batch_norm(w.depthwise.bn, depthwise)))
    u = s + w.scale1.per_channel("weight") * mixed
    hidden = biased_conv(w.fc1, group_norm(w.norm2, u))
    hidden = hidden * (1 + np.vectorize(math.erf)(hidden / math.sqrt(2))) / 2
    return u + w.scale2.per_channel("weight") * biased_conv(w.fc2, hidden)


def visual_centre(w, s):
    branch = conv_norm(w.cv3, relu(conv_norm(w.cv2, relu(conv_norm(w.cv1, s)))))
    z = relu(branch + conv_norm(w.shortcut, s))
    pixels = relu(conv_norm(w.embed, z)).reshape(len(z), -1).T
    residuals = pixels[:, None, :] - w.codebook["codewords"]  # [pixel, codeword, channel]
    shares = softmax(w.codebook["smoothing"] * (residuals**2).sum(axis=2))
    codes = (shares[:, :, None] * residuals).sum(axis=0)
    e = relu(batch_norm(w.codebook.bn, codes[:, :, None], 1e-5)).mean(axis=0)
    return relu(z + z * sigmoid(biased_conv(w.fc, e[:, :, None])))


def evc(w, x):
    s = windows(relu(conv_norm(w.stem, x)), 3, -np.inf).max(axis=(3, 4))
    return biased_conv(
        w.out, np.concatenate([visual_centre(w.centre, s), lightweight_mlp(w.mlp, s)])
    )


def decode(raw, level, kind):
    """One head level's rows, in the order anchor, y, x."""
    anchors = np.array([[anchor["width"], anchor["height"]] for anchor in level["anchors"]])
    rows = sigmoid(raw.reshape(len(anchors), -1, *raw.shape[1:]).transpose(0, 2, 3, 1))
    cells = np.stack(np.meshgrid(np.arange(raw.shape[2]), np.arange(raw.shape[1])), axis=-1)
    reach, power = {"yolov5_anchors": (1, 2), "anchor_free": (3, 4)}[kind]
    rows[..., :2] = ((2 * rows[..., :2] - 1) * reach + 0.5 + cells) * level["stride"]
    rows[..., 2:4] = (2 * rows[..., 2:4]) ** power * anchors[:, None, None]
    return rows.reshape(-1, rows.shape[-1])
