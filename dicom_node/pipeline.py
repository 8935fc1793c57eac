"""From a study's DICOM files to findings and features: the one path of serving, `analyze` and training."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from pathlib import Path

from platformdirs import user_cache_path

from analysis.choice import choose
from analysis.errors import Declined
from analysis.features import examined_features
from analysis.findings import Method
from analysis.outliners import NetworkOutliner, Outliner
from analysis.phases.examination import examine
from analysis.phases.study import PhasedStudy
from analysis.protocol import UNENHANCED_ABDOMEN, Protocol
from analysis.scan_kinds import Modality, Phase
from analysis.segmentation.engine import Engine, open_engine
from analysis.segmentation.settings import EngineName
from analysis.segmentation.weights import Weights
from analysis.series.files import Instance, Series, text
from analysis.series.grouping import one_patient
from analysis.stopwatch import Step, Stopwatch
from analysis.verdicts import Earlier, Examined, Verdict
from dicom_node.config import Config
from models.feature_names import region_of


@dataclass(frozen=True)
class Order:
    """One examination, and the features to compute from it by each method. `drawn` is a file of masks for it."""

    protocol: Protocol
    wanted: Mapping[Method, Collection[str]]
    earlier: Earlier | None = None
    drawn: Path | None = None


@dataclass
class Analysis:
    """Each order has a verdict or a refusal, under its name. `uses` says what each used series was taken for."""

    verdicts: dict[str, Verdict] = field(default_factory=dict)
    refusals: dict[str, Declined] = field(default_factory=dict)
    features: dict[str, dict[Method, dict[str, float]]] = field(default_factory=dict)
    passed_over: dict[Series, str] = field(default_factory=dict)
    uses: dict[Series, str] = field(default_factory=dict)


def load_networks(config: Config, engine: EngineName | None = None) -> NetworkOutliner:
    """Those for MR are loaded when they are first needed."""
    settings = config.segmentation

    def load(modality: Modality) -> Engine:
        weights = Weights.open(config.weights_dir, modality)
        return open_engine(engine or settings.engine, weights, settings.device, user_cache_path("hepanode"))

    return NetworkOutliner(load(Modality.CT), cache(partial(load, Modality.MR)))


def analyse(
    study: list[Series],
    config: Config,
    outliner: Outliner,
    orders: Mapping[str, Order],
    patient_id: str | None = None,
    corrected: Sequence[Instance] = (),
    watch: Stopwatch | None = None,
) -> Analysis:
    """`patient_id` is the latest word on whose study it is."""
    studies = {text(series.header, "StudyInstanceUID") for series in study}
    if len(studies) > 1:
        raise Declined(f"the folder holds {len(studies)} studies; give the folder of one")
    study, watch, analysis = one_patient(study, patient_id), watch or Stopwatch(), Analysis()
    further = [order.protocol for order in orders.values() if order.protocol != UNENHANCED_ABDOMEN]
    if further and isinstance(outliner, NetworkOutliner):
        outliner = replace(outliner, surveys={})

    @cache
    def phased(modality: Modality) -> PhasedStudy:
        if not isinstance(outliner, NetworkOutliner):
            raise Declined("the phases cannot be told apart without the networks")
        wanted = {phase for one in further if one.modality is modality for phase in one.phases}
        return PhasedStudy(study, modality, config.series, outliner.for_(modality), wanted)

    for name, order in orders.items():
        try:
            if order.protocol == UNENHANCED_ABDOMEN:
                verdict = _unenhanced(study, config, outliner, order, corrected, watch, analysis)
            else:
                verdict = _with_contrast(phased(order.protocol.modality), order, corrected, watch, analysis)
            if isinstance(verdict, Examined):
                analysis.features[name] = {
                    method: examined_features(
                        verdict, verdict.regions, names, method, config.radiomics.engine
                    )
                    for method, names in order.wanted.items()
                }
                watch.lap(Step.MEASURING)
        except Declined as refusal:
            analysis.refusals[name] = refusal
        else:
            analysis.verdicts[name] = verdict
    return analysis


def _unenhanced(
    study: list[Series],
    config: Config,
    outliner: Outliner,
    order: Order,
    corrected: Sequence[Instance],
    watch: Stopwatch,
    analysis: Analysis,
) -> Verdict:
    needed = {region_of(name) for names in order.wanted.values() for name in names}
    choice = choose(study, config.series, outliner, needed, order.earlier, corrected, watch)
    analysis.passed_over |= choice.passed_over
    if choice.chosen is None:
        reasons = (f"{series.words}: {why}" for series, why in choice.passed_over.items())
        raise Declined(f"no unenhanced abdominal CT series ({'; '.join(reasons)})")
    analysis.uses[choice.chosen.series] = "the most suitable unenhanced series of the abdomen"
    return choice.chosen


def _with_contrast(
    study: PhasedStudy, order: Order, corrected: Sequence[Instance], watch: Stopwatch, analysis: Analysis
) -> Verdict:
    needed = order.protocol.phases
    unused = {
        candidate.series: f"it is the {phase} phase ({told.evidence}), which gave no result"
        for phase, (candidate, told) in study.phases.items()
    }
    watch.lap(Step.OUTLINING)  # mostly the rough look at each series
    if study.modality is Modality.MR:  # of which the organs' reasons say only that it is no CT
        analysis.passed_over = {
            series: why
            for series, why in analysis.passed_over.items()
            if text(series.header, "Modality") != Modality.MR
        }
    # The organs' reason stands where it is the only word on an unenhanced series.
    plain = study.phases[Phase.UNENHANCED][0].series if Phase.UNENHANCED in study.phases else None
    analysis.passed_over |= {
        series: why
        for series, why in (unused | study.passed_over).items()
        if not (series == plain and series in analysis.passed_over)
    }
    verdict = examine(study, order.protocol, order.earlier, corrected, order.drawn, watch)
    for phase in needed:
        analysis.uses.setdefault(study.phases[phase][0].series, f"the {phase} phase")
    return verdict
