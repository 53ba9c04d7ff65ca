"""A covariance matrix as text, in a tenth of the room that its numbers would take as JSON."""

import base64

import numpy as np

from ridgelab.numerics.rows import Array


def packed(root: Array, means: Array) -> str:
    """Keep the triangular root for centred features, in which float32 loses nothing that counts."""
    size = root.shape[1]
    centred = np.pad(root, [(0, max(size - len(root), 0)), (0, 0)])
    centred[:, 0] += centred[:, 1:] @ means
    triangle = np.asarray(np.linalg.qr(centred, mode="r"))
    return base64.b64encode(triangle[np.triu_indices(size)].astype("<f4").tobytes()).decode()


def unpacked(text: str, means: Array) -> Array:
    """Return a root of the covariance of the intercept and the slopes."""
    size = len(means) + 1
    root = np.zeros((size, size))
    root[np.triu_indices(size)] = np.frombuffer(base64.b64decode(text), "<f4")
    root[:, 0] -= root[:, 1:] @ means
    return root
