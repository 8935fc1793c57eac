"""Telling a NIfTI file that is cut short, which ITK would read to its full size without a word."""

import gzip
import math
import os
import zlib
from pathlib import Path

import SimpleITK as sitk

GZIP_START = b"\x1f\x8b"


def is_cut_short(path: Path, header: sitk.ImageFileReader) -> bool:
    """`header` has read the file's image information. The readers of other formats notice for themselves."""
    if not path.name.lower().endswith((".nii", ".nii.gz")):
        return False
    start, bits = (int(float(header.GetMetaData(key))) for key in ("vox_offset", "bitpix"))
    needed = start + math.prod(header.GetSize()) * bits // 8
    with path.open("rb") as file:
        if file.read(2) != GZIP_START:
            return path.stat().st_size < needed
        # A whole stream ends in its unpacked length, which spares nearly every file a second unpacking.
        file.seek(-4, os.SEEK_END)
        if int.from_bytes(file.read(), "little") == needed % 2**32:
            return False
    try:
        with gzip.open(path) as stream:
            return stream.seek(needed) < needed
    except (EOFError, gzip.BadGzipFile, zlib.error):
        return True
