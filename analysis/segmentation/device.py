"""Deciding between GPU and CPU."""

from pathlib import Path

from analysis.errors import SetupError
from analysis.segmentation.settings import Device

# One of these exists wherever an NVIDIA GPU can be used: natively, or under WSL.
DRIVER_NODES = (Path("/dev/nvidiactl"), Path("/dev/dxg"))


def uses_cuda(device: Device) -> bool:
    """A host without the driver answers without importing torch, which costs seconds and 500 MB."""
    if device is Device.CPU:
        return False
    if any(node.exists() for node in DRIVER_NODES):
        import torch

        if torch.cuda.is_available():
            return True
    if device is Device.CUDA:
        raise SetupError('segmentation.device is "cuda", but no usable NVIDIA GPU was found')
    return False
