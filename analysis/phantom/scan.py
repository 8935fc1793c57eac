"""Lays a synthetic patient in the scanner and adds the scanner's noise."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from analysis.phantom.anatomy import Patient, Uptake, draw_anatomy, inflame_pancreas
from analysis.phantom.canvas import Canvas
from analysis.phantom.shapes import Grid
from analysis.scan_kinds import Phase
from analysis.volume import Array, Volume

# Both in array order. The centre is in the anatomy's coordinates.
FIELD_OF_VIEW_MM = (312.0, 380.0, 380.0)
SCAN_CENTRE_MM = (-26.0, 4.0, 0.0)
NOISE_HU = 12.0
LOWEST_HU = -1024
LARGEST_SHIFT_MM = 40.0

# Plausible for an adult, and not taken from any publication.
PHASE_UPTAKE = {
    Phase.UNENHANCED: Uptake(0, 0, 0, 0, 0, 0, 0, 0),
    Phase.ARTERIAL: Uptake(270, 65, 30, 15, 65, 120, 70, 35),
    Phase.PORTAL: Uptake(110, 125, 85, 55, 70, 135, 55, 45),
    Phase.DELAYED: Uptake(60, 62, 58, 32, 38, 90, 32, 28),
}
SHARE_OF_ENHANCEMENT = Uptake(1.0, 0.65, 0.5, 0.25, 0.45, 0.65, 0.4, 0.25)


@dataclass(frozen=True)
class Phantom:
    """An image in int16 HU, and TotalSegmentator's `total` class ids as uint8 on the same grid."""

    image: Volume
    labels: Volume


def make_phantom(
    seed: int,
    severity: float = 0.0,
    *,
    enhancement: float = 0.0,
    spacing: tuple[float, float, float] = (3.0, 2.0, 2.0),
    phase: Phase = Phase.UNENHANCED,
    shift: tuple[float, float, float] = (0, 0, 0),
    inflammation: float = 0.0,
) -> Phantom:
    """One synthetic patient, who is the same for a seed at any `spacing` (slice, row, column).

    `severity`, from 0 to 1, enlarges the spleen and makes the liver darker and coarser, and changes nothing
    else. `enhancement` is the HU that contrast adds to the aorta and heart; other tissues take a share.
    `phase` adds the contrast of one phase of a study, and has noise of its own. `shift` moves the patient by
    so many millimetres, in array order. `inflammation`, from 0 to 1, makes the pancreas patchy and darker and
    the fat around it denser, and changes nothing else.
    """
    if not 0 <= severity <= 1:
        raise ValueError(f"severity must be between 0 and 1, not {severity}")
    if not 0 <= enhancement <= 3000:
        raise ValueError(f"enhancement must be between 0 and 3000 HU, not {enhancement}")
    if not all(0 < step <= 10 for step in spacing):
        raise ValueError(f"spacing must be above 0 and at most 10 mm, not {spacing}")
    if not all(abs(move) <= LARGEST_SHIFT_MM for move in shift):
        raise ValueError(f"shift must be at most {LARGEST_SHIFT_MM:g} mm along each axis, not {shift}")
    if not 0 <= inflammation <= 1:
        raise ValueError(f"inflammation must be between 0 and 1, not {inflammation}")

    rng = np.random.default_rng(seed)
    stretch = rng.uniform((0.95, 0.93, 0.94), (1.05, 1.08, 1.04))
    canvas = Canvas(_patient_grid(rng, stretch, spacing, shift), spacing)
    gains = zip(PHASE_UPTAKE[phase], SHARE_OF_ENHANCEMENT, strict=True)
    uptake = Uptake(*(gain + share * float(enhancement) for gain, share in gains))
    draw_anatomy(canvas, Patient(rng, float(stretch.prod()), float(severity), uptake))
    # Streams of their own, so that neither option disturbs what the seed gives without it.
    disease, *rescans = rng.spawn(1 + len(Phase))
    if inflammation:
        inflame_pancreas(canvas, disease, inflammation)
    image = _with_noise(canvas.hu, rng if phase == Phase.UNENHANCED else rescans[list(Phase).index(phase)])
    return Phantom(Volume.axial(image, spacing), Volume.axial(canvas.labels, spacing))


def _patient_grid(
    rng: np.random.Generator, stretch: Array, spacing: Sequence[float], shift: Sequence[float]
) -> Grid:
    """Each voxel's place in the reference adult. Bending the axes varies build and proportions cheaply."""
    axes = []
    sides = zip(FIELD_OF_VIEW_MM, SCAN_CENTRE_MM, stretch, spacing, shift, strict=True)
    for extent, centre, scale, step, move in sides:
        # The first voxel is the origin at any spacing, so one seed has one anatomy in patient space too.
        position = (np.arange(round(extent / step)) * step - move - extent / 2 + rng.uniform(-4, 6)) / scale
        bend = rng.uniform(0, 3) * np.sin(2 * np.pi * (position / 264 + rng.uniform()))
        axes.append((centre + position + bend).astype(np.float32))
    z, y, x = np.ix_(*axes)
    return Grid(x, y, z)


def _with_noise(hu: Array, rng: np.random.Generator) -> Array:
    """Neighbours within a slice share some of their noise, as they do after a soft reconstruction kernel."""
    shared = 0.2
    gain = NOISE_HU * rng.uniform(0.92, 1.08) / (1 + 2 * shared**2)
    image = np.empty(hu.shape, dtype=np.int16)
    for index, clean in enumerate(hu):
        noise = rng.standard_normal((clean.shape[0] + 2, clean.shape[1] + 2), dtype=np.float32)
        noise = noise[1:-1] + shared * (noise[:-2] + noise[2:])
        noise = noise[:, 1:-1] + shared * (noise[:, :-2] + noise[:, 2:])
        image[index] = np.maximum(np.rint(clean + gain * noise), LOWEST_HU)
    return image
