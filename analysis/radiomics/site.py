"""A region in its image, and the values that each image type has there."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from analysis.radiomics.gradient import gradient_magnitude
from analysis.radiomics.laplacian import laplacian_fits, laplacian_of_gaussian
from analysis.radiomics.names import GRADIENT, POINTWISE, SIGMAS, WAVELETS
from analysis.radiomics.pointwise import peak_of, remap
from analysis.radiomics.region import Region
from analysis.radiomics.request import Request
from analysis.radiomics.wavelets import Surroundings, working_type
from analysis.volume import Array, Box


@dataclass(frozen=True)
class Site:
    """`pixels` is all that pyradiomics would filter: its edges and its extremes bear on the values."""

    request: Request
    pixels: Array
    spacing: Array
    box: Box
    region: Region

    def has(self, image: str) -> bool:
        return image not in SIGMAS or laplacian_fits(self.pixels.shape, self.spacing, SIGMAS[image])

    def values(self, image: str) -> Array:
        """At the region's voxels, in array order, and in the precision that decides their bins."""
        if image in WAVELETS:
            return self._surroundings.band(image.removeprefix("wavelet-"))
        inside = self.region.inside[1:-1, 1:-1, 1:-1]
        values: Array
        if image in SIGMAS:
            values = laplacian_of_gaussian(self.pixels, self.spacing, self.box, SIGMAS[image])[inside]
        elif image == GRADIENT:
            values = gradient_magnitude(self.pixels, self.spacing, self.box)[inside]
        elif image in POINTWISE:
            values = remap(image, self.pixels[self.box][inside], self._peak)
        else:
            values = self.pixels[self.box][inside].astype(working_type(self.pixels))
        return values

    @cached_property
    def _surroundings(self) -> Surroundings:
        return Surroundings.of(self.pixels, self.box, self.region)

    @cached_property
    def _peak(self) -> np.float64:
        return peak_of(self.pixels)
