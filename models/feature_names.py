"""Features are called `REGION.NAME`. This takes such names apart and puts them into words."""

import re
from functools import cache

from analysis.radiomics.names import feature_names
from analysis.regions.names import Region

PLAIN_WORDS = {
    "original_firstorder_Mean": "mean attenuation",
    "original_firstorder_Median": "median attenuation",
    "original_shape_MeshVolume": "volume",
    "original_shape_VoxelVolume": "volume (voxel count)",
}


@cache
def all_features() -> tuple[str, ...]:
    """Everything that the node can measure."""
    return tuple(f"{region}.{name}" for region in Region for name in feature_names(wavelets=True))


@cache
def _by_spelling() -> dict[str, str]:
    # R turns the hyphen of wavelet-LLH into a full stop.
    return {name.casefold().replace("-", "."): name for name in all_features()}


def known_feature(name: str) -> str | None:
    """The node's spelling of a feature's name, or None if the node cannot measure it."""
    return _by_spelling().get(name.casefold().replace("-", "."))


def region_of(feature: str) -> Region:
    return Region(feature.split(".", 1)[0])


def in_words(feature: str) -> str:
    """For example 'Spleen volume', or 'Liver texture (LLH GLCM joint entropy)'."""
    if known_feature(feature) != feature:
        return feature
    organ, name = region_of(feature).words.capitalize(), feature.split(".", 1)[1]
    if name in PLAIN_WORDS:
        return f"{organ} {PLAIN_WORDS[name]}"
    image, family, measure = name.split("_")
    words = " ".join(
        w.lower() if w[1:].islower() else w for w in re.findall(r"[A-Z][a-z]+|\dD|\d+|[A-Z]+", measure)
    )
    if image == "original" and family in ("shape", "firstorder"):
        return f"{organ} {'shape' if family == 'shape' else 'attenuation'} ({words})"
    details = [image.partition("-")[2], "" if family == "firstorder" else family.upper(), words]
    return f"{organ} texture ({' '.join(filter(None, details))})"
