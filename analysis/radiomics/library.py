"""The engine that calls pyradiomics.

It takes the steps of the library's extractor one by one, because the extractor refuses masks that its feature
classes can measure: one voxel, one line, or the whole image.
"""

import logging
import warnings
from collections.abc import Iterator, Sequence
from types import ModuleType

import numpy as np
import SimpleITK as sitk

from analysis.errors import SetupError
from analysis.masks import bounding_box, grow
from analysis.radiomics.checks import check_range
from analysis.radiomics.grid import MARGIN
from analysis.radiomics.names import GRADIENT, LOGS, ORIGINAL, POINTWISE, SIGMAS, WAVELETS, Plan
from analysis.radiomics.request import Request
from analysis.radiomics.settings import Settings
from analysis.volume import Volume

_KINDS = {name: name.title() for name in (*POINTWISE, GRADIENT)} | {"squareroot": "SquareRoot"}


def measure(image: Volume, requests: Sequence[Request], settings: Settings) -> dict[int, dict[str, float]]:
    radiomics = import_pyradiomics()
    with warnings.catch_warnings():
        # It averages over empty sets of directions on its way to NaN.
        warnings.simplefilter("ignore", RuntimeWarning)
        found = {request.label: _measure_label(radiomics, image, request, settings) for request in requests}
    return {label: features for label, features in found.items() if features}


def import_pyradiomics() -> ModuleType:
    try:
        import radiomics
    except ImportError as error:
        raise SetupError(
            "the pyradiomics engine is not installed; run `pip install numpy setuptools wheel versioneer "
            "six`, then `pip install --no-build-isolation pyradiomics==3.0.1`"
        ) from error
    logging.getLogger("radiomics").setLevel(logging.CRITICAL)
    module: ModuleType = radiomics
    return module


def _measure_label(
    radiomics: ModuleType, volume: Volume, request: Request, settings: Settings
) -> dict[str, float]:
    image, mask = _prepare(radiomics, volume, request, settings)
    inside = sitk.GetArrayFromImage(mask).astype(bool)
    if (box := bounding_box(inside)) is None:
        return {}
    features = {}
    for filtered, name, _ in _images(radiomics.imageoperations, image, mask, request.plan):
        families = request.plan.get(name, {})
        cropped = filtered[box[::-1]], mask[box[::-1]]
        if families.keys() - {"shape"}:
            values = sitk.GetArrayFromImage(cropped[0])[inside[box]]
            check_range(float(values.min()), float(values.max()), settings.bin_width, request.label, name)
        for family, wanted in families.items():
            # The texture classes need room for two directions, even if those then come out empty.
            cramped = family != "shape" and sum(size > 1 for size in inside[box].shape) < 2
            inputs = [sitk.ConstantPad(one, (1, 1, 1), (1, 1, 1)) for one in cropped] if cramped else cropped
            calculator = radiomics.getFeatureClasses()[family](*inputs, binWidth=settings.bin_width)
            for feature in wanted:
                calculator.enableFeatureByName(feature)
            for feature, value in calculator.execute().items():
                features[f"{name}_{family}_{feature}"] = float(value)
    return features


def _images(
    operations: ModuleType, image: sitk.Image, mask: sitk.Image, plan: Plan
) -> Iterator[tuple[sitk.Image, str, object]]:
    yield image, ORIGINAL, None
    if plan.keys() & WAVELETS:
        yield from operations.getWaveletImage(image, mask)
    if sigmas := [SIGMAS[name] for name in LOGS if name in plan]:
        yield from operations.getLoGImage(image, mask, sigma=sigmas)
    for name, kind in _KINDS.items():
        if name in plan:
            yield from getattr(operations, f"get{kind}Image")(image, mask)


def _prepare(
    radiomics: ModuleType, image: Volume, request: Request, settings: Settings
) -> tuple[sitk.Image, sitk.Image]:
    mask = image.with_array(np.zeros(image.array.shape, np.uint8))
    mask.array[request.box] = request.inside
    if settings.spacing:
        resampled: tuple[sitk.Image, sitk.Image] = radiomics.imageoperations.resampleImage(
            image.to_sitk(), mask.to_sitk(), resampledPixelSpacing=[settings.spacing] * 3, padDistance=MARGIN
        )
        return resampled
    if request.plan.keys() & {*LOGS, *POINTWISE}:
        # These depend on every pixel.
        return image.to_sitk(), mask.to_sitk()
    # The library's preCrop, except along an axis where cropping would change what the wavelets wrap to.
    crop = tuple(
        side if side.start > 0 and side.stop < size else slice(0, size)
        for side, size in zip(grow(request.box, MARGIN, image.array.shape), image.array.shape, strict=True)
    )
    return image.crop(crop).to_sitk(), mask.crop(crop).to_sitk()
