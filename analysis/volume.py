"""A 3D array placed in patient space."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import SimpleITK as sitk
from numpy.typing import NDArray

Array = NDArray[Any]
Box = tuple[slice, ...]


@dataclass(frozen=True)
class Volume:
    """`affine` takes an array index (slice, row, column, 1) to DICOM's LPS millimetres.

    In the standard orientation the three array axes run towards the head, the back and the patient's left.
    """

    array: Array
    affine: Array

    @classmethod
    def axial(cls, array: Array, spacing: tuple[float, float, float]) -> "Volume":
        """A volume in the standard orientation at the origin; `spacing` is in array order."""
        affine = np.eye(4)
        affine[:3, :3] = np.diag(spacing)[::-1]
        return cls(array, affine)

    @classmethod
    def from_sitk(cls, image: sitk.Image) -> "Volume":
        affine = np.eye(4)
        affine[:3, :3] = (np.reshape(image.GetDirection(), (3, 3)) * image.GetSpacing())[:, ::-1]
        affine[:3, 3] = image.GetOrigin()
        return cls(sitk.GetArrayFromImage(image), affine)

    def to_sitk(self) -> sitk.Image:
        image = sitk.GetImageFromArray(self.array)
        image.SetSpacing(self.spacing[::-1].tolist())
        image.SetDirection((self.affine[:3, :3] / self.spacing)[:, ::-1].ravel().tolist())
        image.SetOrigin(self.affine[:3, 3].tolist())
        return image

    @property
    def spacing(self) -> Array:
        """Millimetres between voxels along each array axis."""
        return np.asarray(np.linalg.norm(self.affine[:3, :3], axis=0))

    @property
    def voxel_ml(self) -> float:
        return float(np.prod(self.spacing)) / 1000

    def with_array(self, array: Array) -> "Volume":
        return Volume(array, self.affine)

    def crop(self, box: Box) -> "Volume":
        affine = self.affine.copy()
        affine[:, 3] = self.affine @ [*(side.start for side in box), 1]
        return Volume(self.array[box], affine)
