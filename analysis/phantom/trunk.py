"""What holds the organs: body wall, ribs, lungs, heart, spine and back muscles."""

import numpy as np

from analysis.phantom.canvas import Canvas, Label
from analysis.phantom.shapes import Grid, Solid, ellipsoid, random_field, smooth_max, tube
from analysis.volume import Array

AIR_HU = -1000.0
MUSCLE_HU = 46.0
CAVITY_HALF_WIDTH_MM = 132.0
CAVITY_HALF_DEPTH_MM = 92.0
WALL_MM = 14.0
SPINE_Y_MM = 46.0
L1_Z_MM = -55.0
VERTEBRA_PITCH_MM = 32.0
RIB_PITCH_MM = 29.0


def draw_trunk(canvas: Canvas, rng: np.random.Generator, heart_hu: float) -> None:
    """Fills the whole canvas, and leaves room only in the abdominal cavity."""
    outside = _beyond_cavity(canvas.grid)
    diaphragm = _diaphragm(canvas.grid, outside, rng)
    _draw_wall(canvas, outside, diaphragm, rng)
    _draw_heart(canvas, diaphragm, rng, heart_hu)
    _draw_back_muscles(canvas, rng)
    _draw_spine(canvas, rng)


def _beyond_cavity(grid: Grid) -> Array:
    """Millimetres outwards from the cavity's outline, in the axial plane."""
    x, y = grid.x[0], grid.y[0]
    power = 2.5
    scale = (np.abs(x / CAVITY_HALF_WIDTH_MM) ** power + np.abs(y / CAVITY_HALF_DEPTH_MM) ** power) ** (
        1 / power
    )
    return np.asarray((np.hypot(x, y) + 1e-3) * (1 - 1 / (scale + 1e-5)))


def _diaphragm(grid: Grid, outside: Array, rng: np.random.Generator) -> Array:
    """Its height over the axial plane: two domes, the right one higher, that fall away to the wall."""
    x, y = grid.x[0], grid.y[0]
    domes = rng.uniform(70, 77) - 10 * np.tanh(x / 40) - 6 * np.exp(-((x / 30) ** 2)) - 0.0014 * (y + 15) ** 2
    return np.asarray(domes - 52 * np.exp(np.minimum(outside, 0) / 17))


def _draw_wall(canvas: Canvas, outside: Array, diaphragm: Array, rng: np.random.Generator) -> None:
    grid, edge = canvas.grid, canvas.edge_mm
    x, y = grid.x[0], grid.y[0]
    fat, muscle, lung = rng.normal((-100, MUSCLE_HU, -820), (5, 3, 30)).tolist()
    skin = WALL_MM + rng.uniform(8, 22)
    boundaries = np.add.outer([0, WALL_MM, skin, skin + 2], [-edge / 2, edge / 2]).ravel()
    layers = [fat, muscle, muscle, fat, fat, 0, 0, AIR_HU]
    boundaries = np.maximum.accumulate(boundaries)
    # The wall is thicker behind, where it covers the back muscles.
    thinning = 1 - 0.28 * np.exp(-((x / 95) ** 4)) * (y > 0)
    beyond_mediastinum = np.abs(x - 4) - 24
    slope = np.hypot(1, np.minimum(52 / 17 * np.exp(np.minimum(outside, 0) / 17), 2))
    around = np.abs(np.arctan2(x, y))

    for index, z in enumerate(grid.z.ravel().tolist()):
        waist = 6 * float(np.exp(-(((z + 150) / 60) ** 2))) + 8 * max(z / 130, 0) ** 2
        depth = outside + waist
        above = (z - diaphragm) / slope
        hu = np.interp(np.minimum(depth, depth * thinning), boundaries, layers)
        air = np.minimum(np.minimum(-depth, above - 2), beyond_mediastinum)
        if air.max() > -edge:
            hu += (0.5 + air / edge).clip(0, 1) * (lung - hu)
            lobes = np.where(x > 0, Label.LUNG_LOWER_LOBE_LEFT, Label.LUNG_LOWER_LOBE_RIGHT)
            canvas.labels[index] = lobes * (air > 0)
        canvas.hu[index] = hu
        canvas.room[index] = np.minimum(-depth, -above)
        _draw_ribs(canvas, index, depth, around)


def _draw_ribs(canvas: Canvas, index: int, depth: Array, around: Array) -> None:
    """One slice of ribs; `around` is the angle from the spine, along which each rib descends."""
    rows, columns = np.nonzero(np.abs(depth - 6) < 7)
    angle = around[rows, columns]
    position = 12 - (canvas.grid.z[index, 0] + 36 * angle - L1_Z_MM - 42) / RIB_PITCH_MM
    number = position.round().clip(1, 12)
    section = np.hypot((depth[rows, columns] - 6) / 4, (position - number) * RIB_PITCH_MM / 7)
    # The lower ribs are the shorter ones.
    past_tip = (angle - np.minimum(1.15 + 0.3 * (12 - number), 2.6)) * 100
    field = np.maximum((section - 1) * 4, past_tip)
    hu = canvas.hu[index]
    hu[rows, columns] += (0.5 - field / canvas.edge_mm).clip(0, 1) * (520 - hu[rows, columns])
    first = np.where(canvas.grid.x[0, 0, columns] > 0, Label.RIB_LEFT_1, Label.RIB_RIGHT_1)
    bone = field < 0
    canvas.labels[index, rows[bone], columns[bone]] = (first + number - 1)[bone]


def _draw_heart(canvas: Canvas, diaphragm: Array, rng: np.random.Generator, hu: float) -> None:
    centre = rng.normal((16, -40, 96), 2)
    outline = ellipsoid(canvas.grid, centre, np.multiply((60, 42, 50), rng.uniform(0.92, 1.04)), lean=-0.25)
    below = diaphragm[outline.box[1:]] + 3 - canvas.grid.crop(outline.box).z
    canvas.place(Solid(outline.box, smooth_max(outline.field, below, 8)), Label.HEART, hu)


def _draw_back_muscles(canvas: Canvas, rng: np.random.Generator) -> None:
    for side, erector, psoas in (
        (1, Label.AUTOCHTHON_LEFT, Label.ILIOPSOAS_LEFT),
        (-1, Label.AUTOCHTHON_RIGHT, Label.ILIOPSOAS_RIGHT),
    ):
        box = canvas.grid.box((side * 30 - 40, 55, -999), (side * 30 + 40, 120, 999))
        grid = canvas.grid.crop(box)
        field = (np.hypot((grid.x - side * 29) / 27, (grid.y - 87) / 19) - 1) * 19 + (grid.z + 100) / 45
        canvas.place(Solid(box, field), erector, MUSCLE_HU + 5 * random_field(grid, rng, 12))
        knots = np.array([(side * 23, 48, -45, 4), (side * 32, 46, -120, 12), (side * 42, 40, -215, 18)])
        canvas.place(tube(canvas.grid, knots), psoas, MUSCLE_HU + 4)


def _draw_spine(canvas: Canvas, rng: np.random.Generator) -> None:
    box = canvas.grid.box((-45, 15, -999), (45, 112, 999))
    grid = canvas.grid.crop(box)
    x, y = grid.x, grid.y - SPINE_Y_MM
    position = (grid.z - L1_Z_MM) / VERTEBRA_PITCH_MM
    level = position.round()
    height = np.abs(position - level) * VERTEBRA_PITCH_MM
    column = np.hypot(x / 1.2, y) - 15.5 + grid.z / 110
    canal = np.hypot(x / 1.2, y - 23) - 7.5
    arch = np.maximum(np.abs(canal - 2.5) - 2.5, height - 9)
    spinous = np.maximum(np.maximum(np.abs(x) - 3, np.abs(y - 43) - 11), height - 8)
    transverse = np.maximum(np.maximum(np.abs(np.abs(x) - 23) - 11, np.abs(y - 24) - 3), height - 5)
    body = np.maximum(column, height - 12.5)
    bone = np.minimum(np.minimum(body, arch), np.minimum(spinous, transverse))

    canvas.place(Solid(box, np.minimum(column, canal - 3)), 0, np.where(column < 1, 80.0, 25.0))
    canvas.place(Solid(box, bone), Label.VERTEBRAE_L1, 480.0)
    canvas.shade(Solid(box, body + 2), rng.uniform(130, 210))
    ids = (Label.VERTEBRAE_L1 + level).astype(np.uint8)
    np.copyto(canvas.labels[box], ids, where=bone < 0)
