"""One block of memory for all of a network's outputs, in which each takes the place of those no longer needed."""

import math
from collections.abc import Sequence

from analysis.lanes import WIDTH, aligned_zeros
from analysis.segmentation.layers import Shape
from analysis.volume import Array


def allot(shapes: Sequence[Shape], inputs: Sequence[Sequence[int]]) -> list[Array]:
    """An array for each of `shapes`. The one numbered n + 1 is made from those numbered `inputs[n]`."""
    last_use = {number: made for made, read in enumerate(inputs, 1) for number in read}
    spans: list[tuple[int, int]] = []
    for made, shape in enumerate(shapes):
        start, size = 0, math.ceil(math.prod(shape) / WIDTH) * WIDTH
        for low, high in sorted(span for number, span in enumerate(spans) if last_use[number] >= made):
            if low < start + size:
                start = high
        spans.append((start, start + size))
    block = aligned_zeros(max(high for _, high in spans))
    return [
        block[low:][: math.prod(shape)].reshape(shape) for (low, _), shape in zip(spans, shapes, strict=True)
    ]
