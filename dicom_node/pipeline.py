"""From a study's DICOM files to findings and features: the one path of serving, `analyze` and training."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from platformdirs import user_cache_path

from analysis.choice import Choice, choose
from analysis.errors import Declined
from analysis.findings import Method
from analysis.outliners import NetworkOutliner, Outliner
from analysis.regions.features import region_features
from analysis.segmentation.engine import open_engine
from analysis.segmentation.settings import EngineName
from analysis.segmentation.weights import Weights
from analysis.series.files import Instance, Series, text
from analysis.series.grouping import one_patient
from analysis.stopwatch import Stopwatch
from analysis.verdicts import Earlier, Examined
from dicom_node.config import Config
from models.feature_names import region_of


@dataclass(frozen=True)
class Analysis:
    choice: Choice
    features: dict[Method, dict[str, float]]

    @property
    def refusal(self) -> str:
        """Why no series was chosen."""
        reasons = (f"series {series.number or '?'}: {why}" for series, why in self.choice.passed_over.items())
        return f"no unenhanced abdominal CT series ({'; '.join(reasons)})"


def load_networks(config: Config, engine: EngineName | None = None) -> NetworkOutliner:
    settings, weights = config.segmentation, Weights.open(config.weights_dir)
    cache = user_cache_path("hepanode")
    return NetworkOutliner(open_engine(engine or settings.engine, weights, settings.device, cache))


def analyse(
    study: list[Series],
    config: Config,
    outliner: Outliner,
    wanted: Mapping[Method, Collection[str]],
    patient_id: str | None = None,
    earlier: Earlier | None = None,
    corrected: Sequence[Instance] = (),
    watch: Stopwatch | None = None,
) -> Analysis:
    """`wanted` names the features to compute by each method. `patient_id` is the latest word on whose it is."""
    studies = {text(series.header, "StudyInstanceUID") for series in study}
    if len(studies) > 1:
        raise Declined(f"the folder holds {len(studies)} studies; give the folder of one")
    needed = {region_of(name) for names in wanted.values() for name in names}
    choice = choose(
        one_patient(study, patient_id), config.series, outliner, needed, earlier, corrected, watch
    )
    chosen = choice.chosen
    if not isinstance(chosen, Examined):
        return Analysis(choice, {})
    features = {
        method: region_features(chosen.scan.volume, chosen.regions, names, method, config.radiomics.engine)
        for method, names in wanted.items()
    }
    return Analysis(choice, features)
