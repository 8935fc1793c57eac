"""The site's rules for which series are worth a look at their pixels. The sample config explains each."""

from pydantic import PositiveFloat

from analysis.plain import Plain

NOT_ABDOMEN = (
    "HEAD BRAIN SKULL FACE ORBIT SINUS JAW NECK HEADNECK CSPINE SHOULDER ARM ELBOW WRIST HAND "
    "KNEE LEG ANKLE FOOT EXTREMITY"
).split()


class SeriesRules(Plain):
    thickest_slice_mm: PositiveFloat = 7.5
    preferred_slice_mm: PositiveFloat = 1.0
    shortest_mm: PositiveFloat = 30
    allow_derived: bool = False
    skip_body_parts: tuple[str, ...] = tuple(NOT_ABDOMEN)
    skip_words: tuple[str, ...] = ()
