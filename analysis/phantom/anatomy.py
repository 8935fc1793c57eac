"""The abdominal organs of a reference adult, and how each patient departs from them.

Coordinates are millimetres towards the left, the back and the head, from the middle of the trunk at the
level of the porta hepatis. A tube is a list of (x, y, z, radius).
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from analysis.phantom.canvas import Canvas, Label
from analysis.phantom.shapes import (
    Solid,
    ellipsoid,
    ellipsoid_field,
    random_field,
    smooth_max,
    smooth_min,
    tube,
)
from analysis.phantom.trunk import AIR_HU, draw_trunk
from analysis.volume import Array

Course = Sequence[tuple[float, float, float, float]]

# fmt: off
AORTA: Course = [(26, 36, 160, 12), (22, 28, 80, 12), (10, 17, 15, 11), (8, 15, -60, 9.5), (6, 15, -215, 8.5)]
VENA_CAVA: Course = [(-22, -10, 80, 12), (-26, 4, 40, 12), (-26, 11, -10, 11.5), (-22, 14, -90, 11),
                     (-19, 16, -215, 10)]
PORTAL_VEIN: Course = [(-6, -24, -38, 7), (-26, -19, -16, 7.5), (-48, -12, 2, 7), (-72, -2, 12, 5)]
SPLENIC_VEIN: Course = [(-6, -24, -38, 6.5), (18, -14, -34, 5.5), (46, 6, -22, 5.5), (74, 32, -8, 5)]
ESOPHAGUS: Course = [(2, 19, 160, 8), (1, 15, 100, 8), (5, 2, 62, 8.5), (17, -7, 42, 8.5), (42, -6, 30, 10)]
STOMACH: Course = [(56, -2, 27, 27), (64, -26, 12, 28), (56, -50, -14, 24), (34, -63, -38, 18),
                   (6, -64, -46, 14), (-16, -55, -40, 10)]
DUODENUM: Course = [(-18, -54, -40, 9), (-34, -42, -37, 11.5), (-46, -22, -48, 11), (-47, -11, -76, 10.5),
                    (-32, -12, -102, 10.5), (0, -12, -105, 10), (24, -9, -90, 10), (31, -14, -68, 9.5)]
JEJUNUM: Course = [(34, -16, -64, 10), (56, -22, -60, 11), (68, -26, -82, 11), (48, -38, -94, 11),
                   (22, -50, -80, 11), (-5, -63, -79, 11), (-26, -70, -64, 11), (-46, -68, -50, 11),
                   (-60, -42, -64, 11), (-72, -14, -66, 11), (-68, -10, -96, 11), (-52, -30, -114, 11),
                   (-28, -38, -116, 11), (8, -38, -122, 11), (44, -26, -122, 11), (70, -6, -124, 11),
                   (76, -26, -144, 11), (50, -52, -150, 11), (14, -62, -152, 10.5),
                   (-26, -60, -150, 10.5), (-58, -36, -142, 10), (-52, -14, -158, 10), (-20, -28, -164, 10),
                   (18, -22, -160, 10), (50, -10, -168, 10), (56, -40, -186, 10), (10, -54, -192, 10)]
COLON: Course = [(-90, 6, -215, 19), (-96, 4, -150, 19), (-97, -10, -108, 18), (-94, -38, -70, 17),
                 (-72, -56, -102, 16), (-32, -68, -117, 15), (20, -69, -118, 15), (62, -59, -106, 15),
                 (90, -46, -72, 15), (102, -36, -40, 14), (110, -14, -72, 13), (106, 12, -125, 13),
                 (96, 20, -215, 13)]
PANCREAS: Course = [(-20, -24, -70, 13), (-10, -40, -52, 10), (20, -33, -38, 10), (50, -14, -30, 10),
                    (76, 10, -24, 8)]
GALLBLADDER: Course = [(-50, -32, -14, 7), (-62, -46, -26, 14), (-72, -58, -36, 14)]
# fmt: on

BLOOD_HU = 42.0
LIVER_HU = 55.0
LIVER_HU_LOST_TO_DISEASE = 12.0
GUT_WALL_MM = 3.5
FLUID_HU = 15.0
STRANDING_REACH_MM = 18.0


class Uptake(NamedTuple):
    """The HU that contrast adds to each tissue."""

    aorta: float
    portal_vein: float
    vena_cava: float
    liver: float
    spleen: float
    kidney: float
    pancreas: float
    gut: float


@dataclass(frozen=True)
class Patient:
    """`size` is the trunk's volume relative to the reference adult's.

    No draw from `rng` depends on the other fields or on the grid, so one seed is always one person.
    """

    rng: np.random.Generator
    size: float
    severity: float
    uptake: Uptake

    def vary(self, course: Course, wander: float) -> Array:
        """Moves each knot by up to `wander` millimetres, and changes the calibre."""
        knots = np.array(course, dtype=float)
        knots[:, :3] += self.rng.uniform(-wander, wander, (len(knots), 3))
        knots[:, 3] *= self.rng.uniform(0.92, 1.1)
        return knots

    def hu(self, unenhanced: float, uptake: float) -> float:
        return unenhanced + self.rng.uniform(-3, 3) + uptake


def draw_anatomy(canvas: Canvas, patient: Patient) -> None:
    """The spleen comes last, so that its growth moves no other outline."""
    blood = patient.hu(BLOOD_HU, uptake=0)
    draw_trunk(canvas, patient.rng, blood + patient.uptake.aorta)
    _draw_vessels(canvas, patient, blood)
    _draw_kidneys(canvas, patient)
    _draw_foregut(canvas, patient)
    _draw_bowel(canvas, patient)
    _draw_glands(canvas, patient)
    _draw_liver(canvas, patient)
    _draw_spleen(canvas, patient)


def _draw_vessels(canvas: Canvas, patient: Patient, blood: float) -> None:
    portal, splenic = patient.vary(PORTAL_VEIN, 2.5), patient.vary(SPLENIC_VEIN, 2.5)
    splenic[0, :3] = portal[0, :3]
    for knots, label, uptake in (
        (patient.vary(AORTA, 2), Label.AORTA, patient.uptake.aorta),
        (patient.vary(VENA_CAVA, 2), Label.INFERIOR_VENA_CAVA, patient.uptake.vena_cava),
        (portal, Label.PORTAL_VEIN_AND_SPLENIC_VEIN, patient.uptake.portal_vein),
        (splenic, Label.PORTAL_VEIN_AND_SPLENIC_VEIN, patient.uptake.portal_vein),
    ):
        canvas.place(tube(canvas.grid, knots), label, blood + uptake)


def _draw_kidneys(canvas: Canvas, patient: Patient) -> None:
    hu = patient.hu(33, patient.uptake.kidney)
    for side, level, label in ((-1, -82, Label.KIDNEY_RIGHT), (1, -76, Label.KIDNEY_LEFT)):
        centre = np.add((side * 66, 44, level), patient.rng.uniform(-1, 1, 3) * (3, 3, 7))
        radii = np.multiply((26, 25, 53), patient.rng.uniform(0.92, 1.08, 3))
        outline = ellipsoid(canvas.grid, centre, radii, lean=-side * 0.18)
        sinus = ellipsoid_field(canvas.grid.crop(outline.box), centre - (side * 13, 9, 0), (15, 11, 21))
        canvas.place(canvas.fit(Solid(outline.box, smooth_max(outline.field, -sinus, 4))), label, hu)


def _draw_foregut(canvas: Canvas, patient: Patient) -> None:
    wall = patient.hu(38, patient.uptake.gut)
    stomach_knots, duodenum_knots = patient.vary(STOMACH, 3.5), patient.vary(DUODENUM, 3)
    duodenum_knots[0, :3] = stomach_knots[-1, :3]
    stomach = canvas.fit(tube(canvas.grid, stomach_knots))
    duodenum = canvas.fit(tube(canvas.grid, duodenum_knots))
    # Both are fitted before any is placed, and the stomach goes on top, so no fat parts it from either.
    canvas.place(tube(canvas.grid, patient.vary(ESOPHAGUS, 2)), Label.ESOPHAGUS, wall)
    _place_hollow(canvas, duodenum, Label.DUODENUM, wall, patient.hu(16, uptake=0))
    lumen = _place_hollow(canvas, stomach, Label.STOMACH, wall, patient.hu(8, uptake=0))
    # The patient lies on their back, so the gas collects at the front over a flat fluid level.
    fluid_level = canvas.grid.crop(lumen.box).y - patient.rng.uniform(-64, -54)
    canvas.shade(Solid(lumen.box, np.maximum(lumen.field, fluid_level)), AIR_HU)


def _draw_bowel(canvas: Canvas, patient: Patient) -> None:
    wall = patient.hu(36, patient.uptake.gut)
    for course, label, folds, content, gas_above in (
        (COLON, Label.COLON, 0.18, -25, 0.4),
        (JEJUNUM, Label.SMALL_BOWEL, 0.0, 18, 1.6),
    ):
        bowel = canvas.fit(tube(canvas.grid, patient.vary(course, 4.5), folds))
        lumen = _place_hollow(canvas, bowel, label, wall, patient.hu(content, uptake=0))
        pockets = 4 * (gas_above - random_field(canvas.grid.crop(lumen.box), patient.rng, 13))
        canvas.shade(Solid(lumen.box, np.maximum(lumen.field, pockets)), AIR_HU)


def _place_hollow(canvas: Canvas, organ: Solid, label: Label, wall: float, content: float) -> Solid:
    """Returns the lumen."""
    canvas.place(organ, label, wall)
    lumen = Solid(organ.box, organ.field + GUT_WALL_MM)
    canvas.shade(lumen, content)
    return lumen


def _draw_glands(canvas: Canvas, patient: Patient) -> None:
    for course, label, hu, uptake in (
        (PANCREAS, Label.PANCREAS, 40, patient.uptake.pancreas),
        (GALLBLADDER, Label.GALLBLADDER, 12, 0.0),
    ):
        canvas.place(canvas.fit(tube(canvas.grid, patient.vary(course, 3))), label, patient.hu(hu, uptake))


def _draw_liver(canvas: Canvas, patient: Patient) -> None:
    rng, severity = patient.rng, patient.severity
    box = canvas.grid.box((-136, -96, -115), (105, 96, 92))
    grid = canvas.grid.crop(box)
    right = ellipsoid_field(grid, (-88, 2, 22), np.multiply((66, 92, 100), rng.uniform(0.93, 1.07, 3)), 0.2)
    left = ellipsoid_field(grid, (-8, -58, 34), np.multiply((72, 38, 46), rng.uniform(0.88, 1.12, 3)))
    outline = Solid(box, smooth_min(right, left, 18) + 1.2 * random_field(grid, rng, 40))
    liver = canvas.fill(outline, rng.uniform(1400, 1680) * patient.size, gap=2, blend=7)

    fine, coarse = random_field(grid, rng, 4), random_field(grid, rng, 8)
    texture = 3 * fine + (rng.uniform(0.5, 3) + 7 * severity) * coarse
    hu = patient.hu(LIVER_HU, patient.uptake.liver) + rng.uniform(-4, 4) - LIVER_HU_LOST_TO_DISEASE * severity
    canvas.place(liver, Label.LIVER, hu + texture)


def _draw_spleen(canvas: Canvas, patient: Patient) -> None:
    rng, severity = patient.rng, patient.severity
    box = canvas.grid.box((20, -45, -125), (136, 96, 75))
    grid = canvas.grid.crop(box)
    # It is pressed against the ribs, and grows mostly towards the feet.
    centre = np.add((102, 52, 8 - 18 * severity), rng.uniform(-4, 4, 3))
    radii = np.multiply((36, 44, 50 + 14 * severity), rng.uniform(0.9, 1.1, 3))
    outline = Solid(box, ellipsoid_field(grid, centre, radii, lean=-0.15) + random_field(grid, rng, 35))
    volume_ml = rng.uniform(155, 245) * (1 + rng.uniform(1.55, 1.9) * severity)
    spleen = canvas.fill(outline, volume_ml, gap=2, blend=7)
    canvas.place(spleen, Label.SPLEEN, patient.hu(47, patient.uptake.spleen))


def inflame_pancreas(canvas: Canvas, rng: np.random.Generator, inflammation: float) -> None:
    """Turns patches of the gland, and strands of the fat around it, towards fluid. No outline moves."""
    box = canvas.grid.box((-60, -80, -110), (110, 45, 10))
    grid, labels, hu = canvas.grid.crop(box), canvas.labels[box], canvas.hu[box]
    gland = labels == Label.PANCREAS
    distance = ndimage.distance_transform_edt(~gland, sampling=canvas.spacing)
    nearness = (1 - distance / STRANDING_REACH_MM).clip(0, 1) * ((labels == 0) & (canvas.room[box] > 0))
    patches = (0.45 + 0.35 * random_field(grid, rng, 9)).clip(0, 1)
    strands = (1.1 + 0.5 * random_field(grid, rng, 5)).clip(0, None)
    hu += inflammation * np.where(gland, patches, (nearness * strands).clip(0, 1)) * (FLUID_HU - hu)
