"""How a clip might have looked on the other wrist, under a turned strap, or in another recording."""

import numpy as np
from scipy.spatial.transform import Rotation

from wearaudit.data.arrays import Floats

# Empirical. Larger changes prepare a network for another day, and hide more of what tells people apart.
TILT = 0.3  # the standard deviation of a turn about each axis, in radians
TEMPO = 0.15  # the most by which the logarithm of the speed changes
SHIFT = 0.05  # the most by which a clip is moved, as a share of its length


def rewear(acc: Floats, rng: np.random.Generator) -> Floats:
    """Mirror and tilt clips x 3 x samples. Either wrist and either way round leave z pointing through the skin."""
    signs = np.ones((len(acc), 3, 1))
    signs[:, :2] = rng.choice((-1, 1), (len(acc), 2, 1))
    turns = Rotation.from_rotvec(rng.normal(0, TILT, (len(acc), 3))).as_matrix()
    return (turns @ (acc * signs)).astype(np.float32)


def retime(windows: Floats, rng: np.random.Generator) -> Floats:
    """Play each clip a little faster or slower, from a little earlier or later. Its ends are reflected."""
    count, _, samples = windows.shape
    last = samples - 1
    tempo, shift = rng.uniform(-1, 1, (2, count, 1, 1))
    places = (np.arange(samples) - last / 2) * np.exp(TEMPO * tempo) + last * (0.5 + SHIFT * shift)
    places = last - np.abs(last - np.abs(places))  # reflected at both ends
    before = np.minimum(places.astype(int), last - 1)
    left, right = (np.take_along_axis(windows, before + step, axis=2) for step in (0, 1))
    return (left + (right - left) * (places - before)).astype(np.float32)
