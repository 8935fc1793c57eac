"""Named arrays as the bytes of an npz file, never with pickles."""

import io
from collections.abc import Mapping
from functools import lru_cache

import numpy as np

from analysis.volume import Array


def pack(arrays: Mapping[str, Array]) -> bytes:
    content = io.BytesIO()
    np.savez(content, allow_pickle=False, **arrays)
    return content.getvalue()


@lru_cache(maxsize=2)
def unpack(content: bytes) -> dict[str, Array]:
    with np.load(io.BytesIO(content), allow_pickle=False) as arrays:
        return dict(arrays)
