"""The synthetic patient as a fat-suppressed T1-weighted gradient-echo scan shows them."""

import numpy as np
from scipy import ndimage

from analysis.phantom.canvas import Label
from analysis.phantom.scan import Phantom, make_phantom
from analysis.scan_kinds import Phase
from analysis.volume import Array

# Attenuation and signal of air, lung, fat, water, muscle and the brightest blood. Plausible, and no more.
SIGNAL_OF_HU = {-1000: 0, -820: 20, -100: 70, 0: 130, 45: 200, 400: 1000}
# What T1 adds where attenuation alone would not tell tissues apart.
T1_CONTRAST = {
    Label.LIVER: 80,
    Label.PANCREAS: 90,
    Label.SPLEEN: 10,
    Label.HEART: -30,
    Label.AORTA: -30,
    Label.INFERIOR_VENA_CAVA: -30,
    Label.PORTAL_VEIN_AND_SPLENIC_VEIN: -30,
}
# Gadolinium brightens blood more than tissue, and levels off. What that adds, by the blood's attenuation:
BLOOD = (Label.AORTA, Label.INFERIOR_VENA_CAVA, Label.PORTAL_VEIN_AND_SPLENIC_VEIN)
BLOOD_GAIN_OF_HU = {55: 0, 100: 150, 170: 170, 320: 60}
SOFT_TISSUE_BELOW_HU = 110
BONE_SIGNAL = 90.0
COIL_UNEVENNESS = 0.06
NOISE = 6.0
LARGEST_GAIN = 50


def make_mr_phantom(
    seed: int,
    severity: float = 0.0,
    *,
    phase: Phase = Phase.UNENHANCED,
    shift: tuple[float, float, float] = (0, 0, 0),
    spacing: tuple[float, float, float] = (3.0, 2.0, 2.0),
    gain: float = 1.0,
) -> Phantom:
    """The patient of `make_phantom`, in whole numbers as float32. `gain` multiplies signal and noise alike.

    At a gain of 1 the unenhanced liver is near 300.
    """
    if not 0 < gain <= LARGEST_GAIN:
        raise ValueError(f"gain must be above 0 and at most {LARGEST_GAIN}, not {gain}")
    ct = make_phantom(seed, severity, phase=phase, shift=shift, spacing=spacing)
    signal = _signal(ct.image.array, ct.labels.array) * _sensitivity(seed, ct.image.array.shape)
    rng = np.random.default_rng([seed, list(Phase).index(phase), 1])
    real, imaginary = NOISE * rng.standard_normal((2, *signal.shape), np.float32)
    magnitude = np.rint(gain * np.hypot(signal + real, imaginary)).astype(np.float32)
    return Phantom(ct.image.with_array(magnitude), ct.labels)


def _signal(hu: Array, labels: Array) -> Array:
    signal = np.interp(hu, list(SIGNAL_OF_HU), list(SIGNAL_OF_HU.values())).astype(np.float32)
    contrast = np.zeros(256, np.float32)
    contrast[list(T1_CONTRAST)] = list(T1_CONTRAST.values())
    gain = np.interp(hu, list(BLOOD_GAIN_OF_HU), list(BLOOD_GAIN_OF_HU.values())) * np.isin(labels, BLOOD)
    signal += ndimage.gaussian_filter(contrast[labels] + gain, 0.4)
    # Bone is dense but gives little signal, and so do the voxels that it only grazes.
    bone = (labels >= Label.RIB_LEFT_1) | ((labels > Label.COLON) & (labels < Label.HEART))
    rim = ndimage.binary_dilation(bone) & (labels == 0) & (hu > SOFT_TISSUE_BELOW_HU)
    signal[bone | rim] = BONE_SIGNAL
    return signal


def _sensitivity(seed: int, shape: tuple[int, ...]) -> Array:
    """The coils' uneven reach, which is the same in every phase."""
    slopes = np.random.default_rng([seed, 2]).uniform(-COIL_UNEVENNESS, COIL_UNEVENNESS, 3)
    z, y, x = np.ix_(*(np.linspace(1 - s, 1 + s, size) for s, size in zip(slopes, shape, strict=True)))
    return np.asarray(z * y * x, np.float32)
