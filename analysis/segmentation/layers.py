"""A network as a list of convolutions in plain arrays, which can be stored and read back without torch."""

import mmap
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np

from analysis.volume import Array

Shape = tuple[int, ...]


class Layer(NamedTuple):
    """It reads the array numbered `source`, where 0 is the tile, and fills `target` or `adds` to it.

    `weights` has torch's layout. `norm` is empty, or has four rows with a value for each channel: the instance
    normalisation's gain, offset and epsilon, and the leaky ReLU's slope.
    """

    source: Array
    target: Array
    adds: Array
    stride: Array
    upsamples: Array
    weights: Array
    bias: Array
    norm: Array

    def output_shape(self, given: Shape) -> Shape:
        """Both have the channels last."""
        sides = np.array(given[:3])
        return *(sides * self.stride if self.upsamples else -(-sides // self.stride)).tolist(), len(self.bias)


def save_layers(layers: Sequence[Layer], path: Path) -> None:
    """As one record, so that one mapping of the file serves all arrays."""
    fields = [[(name, a.dtype, a.shape) for name, a in layer._asdict().items()] for layer in layers]
    np.save(path, np.array([tuple(layers)], [(str(number), own) for number, own in enumerate(fields)]))


@contextmanager
def stored_layers(path: Path) -> Iterator[list[Layer]]:
    """Afterwards the arrays take no memory, and what is still needed of them is read again from the file."""
    record = np.load(path, mmap_mode="c", max_header_size=2**16)
    yield [Layer(*(record[number][name][0] for name in Layer._fields)) for number in record.dtype.names]
    record.base.madvise(mmap.MADV_DONTNEED)
