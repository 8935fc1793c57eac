"""Dropping the stray islands that segmentation networks leave far from an organ."""

import cc3d
import numpy as np

from analysis.masks import bounding_box
from analysis.organs import Neighbour, Organ
from analysis.volume import Array, Box, Volume

# Bowel comes in many true pieces, above all where a box cuts its loops, so size alone decides.
LOOPS = (Organ.SMALL_BOWEL, Organ.COLON)
SMALLEST_LOOP_ML = 1.0
# Any other organ keeps its largest piece, and those pieces that are both sizeable and close to a kept one.
SMALLEST_SHARE = 0.1
WIDEST_GAP_MM = 20.0


def drop_islands(labels: Volume) -> Volume:
    """Keep the true pieces of each `Organ` and `Neighbour`; islands and all other classes become background."""
    cleaned = np.zeros(labels.array.shape, np.uint8)
    box = bounding_box(labels.array)
    if box is None:
        return labels.with_array(cleaned)
    classes = np.ascontiguousarray(labels.array[box])
    pieces = cc3d.connected_components(classes, connectivity=26, out_dtype=np.uint32)
    statistics = cc3d.statistics(pieces)
    sizes, boxes = statistics["voxel_counts"] * labels.voxel_ml, statistics["bounding_boxes"]
    class_of = np.zeros(len(sizes), np.uint8)
    class_of[pieces] = classes

    kept = np.zeros(len(sizes), np.uint8)
    for organ in (*Organ, *Neighbour):
        own = np.flatnonzero(class_of == organ)
        if organ in LOOPS:
            kept[own[sizes[own] >= SMALLEST_LOOP_ML]] = organ
        elif own.size:
            sizeable = own[sizes[own] >= SMALLEST_SHARE * sizes[own].max()]
            kept[_chain(sizeable[np.argsort(-sizes[sizeable])].tolist(), boxes, labels.spacing)] = organ
    cleaned[box] = kept[pieces]
    return labels.with_array(cleaned)


def _chain(pieces: list[int], boxes: list[Box], spacing: Array) -> list[int]:
    """The first piece and all that can be reached from it over small gaps."""
    reached = pieces[:1]
    for anchor in reached:
        reached += [
            piece
            for piece in pieces
            if piece not in reached and _gap_mm(boxes[anchor], boxes[piece], spacing) <= WIDEST_GAP_MM
        ]
    return reached


def _gap_mm(first: Box, second: Box, spacing: Array) -> float:
    gaps = [max(a.start - b.stop, b.start - a.stop, 0) for a, b in zip(first, second, strict=True)]
    return float(np.linalg.norm(gaps * spacing))
