"""The result as a TID 1500 Structured Report, with the plain answer first."""

from collections.abc import Sequence
from typing import Any

import highdicom as hd
from pydicom import Dataset
from pydicom.sr.codedict import codes
from pydicom.sr.coding import Code
from pydicom.uid import EnhancedSRStorage

from analysis.findings import Measurement
from analysis.series.files import CT_CLASSES
from dicom_node import __version__
from dicom_node.results import clinical_wording, wording
from dicom_node.results import codes as ours
from dicom_node.results.identity import PRODUCT, blank_source, new_instance, stamp
from dicom_node.results.result import Exam, Result, named_uid
from dicom_node.results.source import Source
from dicom_node.results.written import Kind
from models.clinical.scores import Score
from models.risk import Risk

CONTAINS = hd.sr.RelationshipTypeValues.CONTAINS
MODIFIES = hd.sr.RelationshipTypeValues.HAS_CONCEPT_MOD
LINE_END = "\r\n"


def build_sr(result: Result, source: Source, *, standard_title: bool) -> Dataset:
    """Some viewers show a black image for the standard title, which is why ours is the default."""
    root = hd.sr.ContainerContentItem(
        codes.DCM.ImagingMeasurementReport if standard_title else ours.REPORT_TITLE, template_id="1500"
    )
    _fill(root, [*_prose(result), *_coded_answers(result), *_context(source), _body(result)])
    for container in (root, *hd.sr.utils.find_content_items(root, value_type="CONTAINER", recursive=True)):
        container.ContinuityOfContent = "SEPARATE"  # viewers run CONTINUOUS items together into one line

    evidence = [blank_source(result, *image) for image in source.images]
    for exam in result.exams:
        seg = exam.uid(Kind.SEG.word), exam.uid(f"{Kind.SEG.word} series")
        evidence.append(blank_source(result, Kind.SEG.sop_class, *seg))
    replaced = None
    if old := result.replaces:
        replaced = [blank_source(result, EnhancedSRStorage, old.report_uid, old.report_series_uid)]
    report = hd.sr.EnhancedSR(
        evidence=evidence,
        content=root,
        is_complete=True,
        previous_versions=replaced,
        coding_schemes=[
            hd.coding_schemes.CodingSchemeIdentificationItem(
                ours.PRIVATE_SCHEME, name="Hepanode concepts", responsible_organization=PRODUCT
            )
        ],
        **new_instance(result, Kind.SR),
    )
    stamp(report, result, source.header)
    return report


def _fill(container: Dataset, items: list[Any]) -> None:
    container.ContentSequence = hd.sr.ContentSequence(items)


def _text(name: Code, value: str) -> Dataset:
    return hd.sr.TextContentItem(name, value, CONTAINS)


def _prose(result: Result) -> list[Dataset]:
    """For a reader, in the order of what matters: the answer, what limits it, and only then the figures."""
    caveats = [wording.TEST_WARNING] * result.test_only + wording.caveats(result)
    paragraphs = [
        (codes.DCM.Summary, wording.headline(result, LINE_END)),
        (ours.REPLACES, wording.replacement(result)),
        *((ours.CAVEAT, caveat) for caveat in caveats),
    ]
    for risk in result.risks:
        lead = wording.lead(result, risk)
        details, drivers = wording.risk_details(risk), map(wording.driver_sentence, wording.drivers(risk))
        paragraphs += [
            (ours.INTERPRETATION, lead + " ".join(details) if details else None),
            (ours.DRIVERS, (lines := _listed(list(drivers))) and lead + lines),
        ]
    paragraphs += [
        (ours.SCORES, _listed(clinical_wording.scores(result))),
        (ours.CHANGE, clinical_wording.change(result)),
        (ours.REGIONS, _listed(wording.measurements(result))),
        (ours.VALUES, clinical_wording.values(result)),
        *((ours.POPULATION, wording.population_check(result, risk)) for risk in result.risks if risk.model),
        (ours.INTENDED_USE, wording.DISCLAIMER),
        (ours.PROVENANCE, wording.provenance(result)),
    ]
    return [_text(name, words) for name, words in paragraphs if words]


def _listed(lines: Sequence[str]) -> str:
    """Each on a line of its own, below the name that a viewer puts before the text."""
    return "".join(LINE_END + line for line in lines)


def _coded_answers(result: Result) -> list[Dataset]:
    """The answers and scores once more, for programs."""
    return [
        *(_probability(risk, risk.probability) for risk in result.risks if risk.probability is not None),
        *(_text(ours.risk_code(risk), risk.rating.label) for risk in result.risks if risk.rating),
        *(_score(score) for score in result.chart.scores if score.on_dialysis is None),
    ]


def _probability(risk: Risk, probability: float) -> Dataset:
    name = risk.model.name if risk.model else PRODUCT
    return _number(ours.risk_code(risk), float(f"{100 * probability:.4g}"), ours.PERCENT, name)[0]


def _score(score: Score) -> Dataset:
    return _number(
        ours.SCORE_CODES[score.name], score.value, ours.GFR if score.name == "eGFR" else ours.POINTS
    )[0]


def _number(name: Code, value: float, unit: Code, algorithm: str = PRODUCT) -> hd.sr.Measurement:
    return hd.sr.Measurement(
        name, value, unit, algorithm_id=hd.sr.AlgorithmIdentification(algorithm, __version__)
    )


def _context(source: Source) -> list[Dataset]:
    is_mr = any(sop_class not in CT_CLASSES for sop_class, *_ in source.images)
    device = hd.sr.DeviceObserverIdentifyingAttributes(named_uid("node"), name=PRODUCT)
    return [
        *hd.sr.LanguageOfContentItemAndDescendants(hd.sr.templates.DEFAULT_LANGUAGE),
        *hd.sr.ObserverContext(codes.DCM.Device, device),
        hd.sr.CodeContentItem(
            codes.DCM.ProcedureReported, ours.MR_PROCEDURE if is_mr else ours.CT_PROCEDURE, MODIFIES
        ),
    ]


def _body(result: Result) -> Dataset:
    """TID 1500 asks for measurements or evaluations, so a report without the former has the latter."""
    if result.findings is None:
        body = hd.sr.ContainerContentItem(ours.QUALITATIVE_EVALUATIONS, relationship_type=CONTAINS)
        _fill(body, [_text(codes.DCM.Comment, "Nothing was measured.")])
        return body
    body = hd.sr.ContainerContentItem(codes.DCM.ImagingMeasurements, relationship_type=CONTAINS)
    _fill(
        body,
        [
            _group(result, e, found, n)
            for e in result.exams
            for n, found in enumerate(e.findings.measurements, 1)
        ],
    )
    return body


def _group(result: Result, exam: Exam, found: Measurement, number: int) -> Dataset:
    numbers = []
    if not found.implausible:
        # A partial volume has a name of its own, so that no program can take it for the organ's.
        volume = ours.PARTIAL_VOLUME if found.partial else codes.SCT.Volume
        if not found.region.is_flat:
            numbers.append(_number(volume, round(found.volume_ml, 1), ours.MILLILITRE))
        if found.mean_hu is not None:
            numbers.append(
                _number(
                    codes.DCM.MeanAttenuationCoefficient, round(found.mean_hu, 1), codes.UCUM.HounsfieldUnit
                )
            )
    if result.liver_and_spleen and found is result.liver_and_spleen[0]:
        if result.volume_ratio is not None:
            numbers.append(_number(ours.VOLUME_RATIO, round(result.volume_ratio, 2), ours.RATIO))
        if (difference := result.attenuation_difference) is not None:
            numbers.append(
                _number(ours.ATTENUATION_DIFFERENCE, round(difference, 1), codes.UCUM.HounsfieldUnit)
            )
    structure, part = ours.REGION_CODES[found.region], ours.PART_CODES.get(found.region)
    return hd.sr.VolumetricROIMeasurementsAndQualitativeEvaluations(
        tracking_identifier=hd.sr.TrackingIdentifier(
            exam.uid(found.region), wording.region_words(exam, found.region)
        ),
        referenced_segment=hd.sr.ReferencedSegment(
            Kind.SEG.sop_class,
            exam.uid(Kind.SEG.word),
            number,
            source_series=hd.sr.SourceSeriesForSegmentation(exam.series.uid),
        ),
        finding_type=part or structure,
        finding_sites=[hd.sr.FindingSite(structure)] if part else None,
        measurements=numbers or None,
    )[0]
