"""Running a network on the CPU, layer by layer and in float32."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from analysis.disk import staged_folder
from analysis.segmentation.activation import activate
from analysis.segmentation.arena import allot
from analysis.segmentation.blending import best_classes
from analysis.segmentation.direct import Direct
from analysis.segmentation.layers import Layer, Shape, save_layers, stored_layers
from analysis.segmentation.tasks import Part
from analysis.segmentation.weights import Weights
from analysis.segmentation.winograd import Winograd
from analysis.volume import Array

# Raise this when `unroll` or `save_layers` would write another file for the same weights.
LAYERS_VERSION = 1


class Forward:
    """The way from a tile to its scores."""

    def __init__(self, layers: Sequence[Layer], patch: Shape) -> None:
        self._shapes: dict[int, Shape] = {0: (*patch, 1)}
        self._steps = []
        for layer in layers:
            source, target = int(layer.source), int(layer.target)
            given = self._shapes[source]
            convolution = (Winograd if Winograd.suits(layer, given) else Direct)(layer, given)
            self._steps.append((source, target, convolution, layer.norm.copy()))
            self._shapes[target] = layer.output_shape(given)

    def start(self) -> Callable[[Array], Array]:
        """The function holds the working memory. Its scores have the classes last, and last until the next call."""
        arrays, work = allot(self._shapes, [step[:2] for step in self._steps]), []
        for source, target, convolution, norm in self._steps:
            work.append(convolution.between(arrays[source], arrays[target]))
            if norm.size:
                work.append(partial(activate, arrays[target], norm))

        def logits_of(tile: Array) -> Array:
            arrays[0][..., 0] = tile
            for step in work:
                step()
            return arrays[max(arrays)]

        return logits_of


class CpuNetwork:
    def __init__(self, weights: Weights, part: Part, cache_dir: Path) -> None:
        self._patch = weights.plans[part].patch
        with stored_layers(_converted(weights, part, cache_dir)) as layers:
            self._forward = Forward(layers, self._patch)

    def classify(self, image: Array) -> Array:
        return best_classes(image, self._patch, self._forward.start())


def _converted(weights: Weights, part: Part, cache_dir: Path) -> Path:
    """Converting needs torch, so the layers are kept and later starts do without."""
    folder = cache_dir / f"{weights.origin.weights}-{part.task}-layers-{LAYERS_VERSION}"
    if not folder.exists():
        from analysis.segmentation.checkpoint import load_network
        from analysis.segmentation.unroll import unroll

        layers = unroll(load_network(weights, part))
        with staged_folder(folder, may_exist=True) as draft:
            save_layers(layers, draft / "layers.npy")
    return folder / "layers.npy"
