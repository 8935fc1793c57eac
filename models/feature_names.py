"""Features are called `REGION.NAME` or `REGION.PHASE.NAME`. This takes such names apart and puts them into words."""

import re
from functools import cache

from analysis.regions.names import Region
from models.clinical.facts import FACTS
from models.recipes import RECIPES

LEARNED = re.compile(r"liver\.resnet18_[0-9a-f]+_(\d+)")
PLAIN_WORDS = {
    "original_firstorder_Mean": "mean {}",
    "original_firstorder_Median": "median {}",
    "original_shape_MeshVolume": "volume",
    "original_shape_VoxelVolume": "volume (voxel count)",
}


@cache
def _by_spelling() -> dict[str, str]:
    # R turns the hyphen of wavelet-LLH into a full stop.
    names = (name for recipe in RECIPES.values() for name in recipe.protocol.features)
    return {name.casefold().replace("-", "."): name for name in names}


def known_feature(name: str) -> str | None:
    """The node's spelling of a feature's name, or None if the node cannot measure it."""
    return _by_spelling().get(name.casefold().replace("-", "."))


def region_of(feature: str) -> Region:
    return Region(feature.split(".", 1)[0])


def in_words(feature: str) -> str:
    """For example 'Spleen volume', or 'Liver texture (LLH GLCM joint entropy)'."""
    if learned := LEARNED.fullmatch(feature):
        return f"{region_of(feature).words.capitalize()} appearance (network output {int(learned[1])})"
    if known_feature(feature) != feature:
        words = FACTS[feature].words if feature in FACTS else feature
        return words[:1].upper() + words[1:] if feature in (*FACTS, "age", "male") else words
    _, *phase, name = feature.split(".")
    # A name with a phase may be of CT or of MR.
    words = _described(region_of(feature).words.capitalize(), name, "intensity" if phase else "attenuation")
    return words + "".join(f", {one} phase" for one in phase)


def _described(organ: str, name: str, value: str) -> str:
    if name in PLAIN_WORDS:
        return f"{organ} {PLAIN_WORDS[name].format(value)}"
    image, family, measure = name.split("_")
    words = " ".join(
        w.lower() if w[1:].islower() else w for w in re.findall(r"[A-Z][a-z]+|\dD|\d+|[A-Z]+", measure)
    )
    if image == "original" and family in ("shape", "firstorder"):
        return f"{organ} {'shape' if family == 'shape' else value} ({words})"
    details = [_filter(image), "" if family == "firstorder" else family.upper(), words]
    return f"{organ} texture ({' '.join(filter(None, details))})"


def _filter(image: str) -> str:
    if scale := re.fullmatch(r"log-sigma-(\d+)-0-mm-3D", image):
        return f"LoG {scale[1]} mm"
    return image.removeprefix("wavelet-").removeprefix("original")
