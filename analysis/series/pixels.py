"""Decoding frames into Hounsfield units, or into the signal of an MR scan."""

from collections.abc import Sequence

import numpy as np
from pydicom import Dataset, dcmread
from pydicom.encaps import generate_frames
from pydicom.pixels.utils import iter_pixels
from pydicom.uid import RLELossless

from analysis.errors import Declined
from analysis.series.files import Instance, declining
from analysis.series.frames import Frame
from analysis.threads import thread_pool
from analysis.volume import Array

AIR_HU = -1024
END_OF_IMAGE = b"\xff\xd9"


def read_pixels(frames: Sequence[Frame]) -> Array:
    """CT comes back as whole Hounsfield units in int16, with padding as air; other modalities as float32."""
    is_ct = frames[0].instance.header.get("Modality") == "CT"
    pixels = np.empty((len(frames), *frames[0].shape), np.int16 if is_ct else np.float32)
    places: dict[Instance, dict[int, int]] = {}
    for place, frame in enumerate(frames):
        places.setdefault(frame.instance, {})[frame.number or 1] = place

    def fill(instance: Instance) -> None:
        with declining("an image's pixel data is truncated or damaged"):
            dataset = dcmread(instance.path)
            _check_codestreams(dataset)
            unread = dict(places[instance])
            for number, stored in enumerate(iter_pixels(dataset), 1):
                if (place := unread.pop(number, None)) is not None:
                    rescale = frames[place].rescale
                    slope, intercept = rescale or (1, 0)
                    pixels[place] = (
                        _hounsfield(stored, rescale, dataset) if is_ct else stored * slope + intercept
                    )
            if unread:
                raise EOFError

    with thread_pool() as pool:
        list(pool.map(fill, places))
    return pixels


def _check_codestreams(dataset: Dataset) -> None:
    """JPEG decoders fill in what is missing from a short stream, so look for its end marker first."""
    syntax = dataset.file_meta.TransferSyntaxUID
    if syntax.is_compressed and syntax != RLELossless:
        count = int(dataset.get("NumberOfFrames") or 1)
        for stream in generate_frames(dataset.PixelData, number_of_frames=count):
            if END_OF_IMAGE not in stream.rstrip(b"\0")[-8:]:
                raise EOFError


def _hounsfield(stored: Array, rescale: tuple[float, float] | None, dataset: Dataset) -> Array:
    if rescale is None or rescale[0] == 0 or not np.isfinite(rescale).all():
        raise Declined("an image does not say how its pixels convert to Hounsfield units")
    values = stored * np.float32(rescale[0])
    values += np.float32(rescale[1])
    np.clip(np.rint(values, out=values), AIR_HU, np.iinfo(np.int16).max, out=values)
    if isinstance(dataset.get("PixelPaddingValue"), int):
        ends = [dataset.PixelPaddingValue, dataset.get("PixelPaddingRangeLimit")]
        # Scanners write a negative padding value as unsigned; the cast wraps it back.
        bounds = np.array([end for end in ends if isinstance(end, int)]).astype(stored.dtype)
        if (bounds * rescale[0] + rescale[1]).max() > AIR_HU:
            padding = (stored >= bounds.min()) & (stored <= bounds.max())
            # Tissue can hold the same number, so only runs from the image's sides count.
            values[np.logical_and.accumulate(padding, axis=1)] = AIR_HU
            values[np.logical_and.accumulate(padding[:, ::-1], axis=1)[:, ::-1]] = AIR_HU
    return values
