"""One block of memory for all of a network's outputs, in which each takes the place of those no longer needed."""

import ctypes
import math
from collections.abc import Mapping, Sequence

from analysis.lanes import WIDTH, aligned_zeros
from analysis.segmentation.layers import Shape
from analysis.volume import Array


def allot(shapes: Mapping[int, Shape], steps: Sequence[Sequence[int]]) -> dict[int, Array]:
    """An array for each of `shapes`, which lasts from the first to the last of `steps` that names its number."""
    uses = {number: [at for at, step in enumerate(steps) if number in step] for number in shapes}
    sizes = {number: math.prod(shape) for number, shape in shapes.items()}
    spans: dict[int, tuple[int, int]] = {}
    # The largest first, so that a small one never splits the room of a large one.
    for number in sorted(sizes, key=lambda number: -sizes[number]):
        start, first, last = 0, uses[number][0], uses[number][-1]
        for low, high in sorted(spans[n] for n in spans if uses[n][0] <= last and uses[n][-1] >= first):
            if low < start + sizes[number]:
                start = max(start, math.ceil(high / WIDTH) * WIDTH)
        spans[number] = start, start + sizes[number]
    _give_back_freed_memory()
    block = aligned_zeros(max(high for _, high in spans.values()))
    return {number: block[low:high].reshape(shapes[number]) for number, (low, high) in spans.items()}


def _give_back_freed_memory() -> None:
    """glibc keeps hundreds of megabytes for small arrays to come, on top of which the block would lie."""
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)
