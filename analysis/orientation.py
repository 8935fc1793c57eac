"""Turning a volume to the standard orientation and back, by flips and axis swaps alone."""

from dataclasses import dataclass
from itertools import permutations

import numpy as np

from analysis.volume import Array, Volume


@dataclass(frozen=True)
class Turn:
    """Standard axis `i` is stored axis `order[i]`, reversed where `i` is in `flips`."""

    order: tuple[int, ...]
    flips: tuple[int, ...]

    @classmethod
    def to_standard(cls, volume: Volume) -> "Turn":
        # Rows become head, back, left; columns are the stored axes.
        cosines = (volume.affine[:3, :3] / volume.spacing)[::-1]
        order = max(permutations(range(3)), key=lambda axes: np.abs(cosines[range(3), axes]).sum())
        return cls(order, tuple(i for i in range(3) if cosines[i, order[i]] < 0))

    def apply(self, volume: Volume) -> Volume:
        array = volume.array.transpose(self.order)
        affine = volume.affine[:, [*self.order, 3]]
        for axis in self.flips:
            affine[:, 3] += affine[:, axis] * (array.shape[axis] - 1)
            affine[:, axis] *= -1
        return Volume(np.ascontiguousarray(np.flip(array, self.flips)), affine)

    def undo(self, array: Array) -> Array:
        return np.flip(array, self.flips).transpose(np.argsort(self.order))
