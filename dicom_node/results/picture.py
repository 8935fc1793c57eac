"""The summary's layout: the risk and its drivers, the volumes, the overlays and the caveats."""

from collections.abc import Mapping

from PIL import Image, ImageDraw

from dicom_node.results import clinical_wording, wording
from dicom_node.results.codes import COLOURS
from dicom_node.results.pen import AMBER, BLACK, BLUE, GREY, WHITE, Colour, Pen, font
from dicom_node.results.result import ORGANS, Exam, Result
from models.risk import Risk

WIDTH, TALLEST, MARGIN, COLUMN = 1500, 9000, 30, 680
LONGEST_BAR = 80
# Viewers write their own text into the corners, so this much stays free at the top and at the bottom.
CLEAR_TOP, CLEAR_BOTTOM = 112, 76


def draw_summary(result: Result, views: Mapping[str, Image.Image]) -> Image.Image:
    page = Image.new("RGB", (WIDTH, TALLEST))
    draw = ImageDraw.Draw(page)
    banners = [
        (wording.TEST_WARNING if result.test_only else None, AMBER),
        (wording.replacement(result), BLUE),
    ]
    top = 0
    for text, colour in banners:
        if text:
            draw.rectangle((0, top, WIDTH, top + 50), colour)
            draw.text((WIDTH // 2, top + 25), text, BLACK, font(28, bold=True), anchor="mm")
            top += 54
    top = CLEAR_TOP  # which also holds the two banners

    column = Pen(draw, MARGIN, MARGIN + COLUMN, top + MARGIN)
    for risk in result.risks:
        if risk is not result.risks[0]:
            column.rule()
        _risk(column, risk, size=110 if len(result.risks) == 1 else 64)
    if result.failure:
        column.right, views_end = WIDTH - MARGIN, 0
        column.write("The earlier result no longer holds", 56, AMBER, bold=True, after=12)
        column.write(wording.headline(result), 28)
    else:
        beside = Pen(draw, column.right + MARGIN, WIDTH - MARGIN, top + MARGIN)
        for exam in result.exams:
            if exam is not result.exams[0]:
                beside.rule()
            if picture := views.get(exam.name):
                page.paste(picture, (beside.left, beside.y))
                beside.y += picture.height + 10
            else:
                beside.write("The outlines have not changed; see the earlier summary.", 21, GREY)
            if on_the_left := exam.name == ORGANS and (len(result.risks) == 1 or column.y < beside.y):
                column.rule()
            _volumes(column if on_the_left else beside, result, exam)
        if result.chart.scores:
            _scores(min(column, beside, key=lambda pen: pen.y), result)
        views_end = beside.y

    foot = Pen(draw, MARGIN, WIDTH - MARGIN, max(column.y + 8, views_end))
    foot.rule()
    for caveat in wording.caveats(result):
        foot.write(caveat, 21, AMBER, after=6)
    if change := clinical_wording.change(result):
        foot.write(change, 21, after=8)
    if values := clinical_wording.values(result):
        foot.write(f"Clinical values used. {values}", 19, GREY, after=8)
    for risk in (risk for risk in result.risks if not risk.withheld):
        foot.write(wording.population_check(result, risk), 19, GREY, after=8)
    foot.write(wording.DISCLAIMER, 21, after=4)
    foot.write(wording.provenance(result, in_full=False), 17, GREY, after=CLEAR_BOTTOM)
    return page.crop((0, 0, WIDTH, foot.y + foot.y % 2))


def _risk(pen: Pen, risk: Risk, size: int) -> None:
    pen.write(risk.title, 24, bold=True)
    if risk.withheld:
        pen.y += 8
        pen.write("Not estimated", size * 3 // 5, AMBER, bold=True, after=6)
        for reason in risk.withheld:
            pen.write(wording.sentence(reason), 24, after=6)
        return
    answer = wording.answer(risk)
    size = min(size, int(size * (COLUMN - MARGIN) / font(size, bold=True).getlength(answer)))
    pen.write(answer, size, bold=True, after=-size // 12)
    pen.write(f"Estimated {wording.basis(risk)}.", 21, after=2)
    for detail in wording.risk_details(risk):
        pen.write(detail, 19, GREY, after=2)
    if drivers := wording.drivers(risk):
        pen.y += 14
        zero = pen.right - LONGEST_BAR
        pen.put(zero - 8, "lowers", 18, BLUE, flush_right=True)
        pen.put(zero + 8, "raises", 18, AMBER)
        pen.write("What drives it", 21, bold=True, after=6)
        for driver in drivers:
            end = zero + round(LONGEST_BAR * driver.log_odds / abs(drivers[0].log_odds))
            bar = min(zero, end), pen.y + 4, max(zero, end), pen.y + 22
            pen.draw.rectangle(bar, AMBER if driver.log_odds > 0 else BLUE)
            label = Pen(pen.draw, pen.left, zero - LONGEST_BAR - 10, pen.y)
            label.write(driver.words, 20, after=3)
            pen.draw.line((zero, pen.y, zero, label.y), GREY)
            pen.y = label.y


def _volumes(pen: Pen, result: Result, exam: Exam) -> None:
    def row(name: str, volume: str, attenuation: str, colour: Colour, indent: int = 30) -> None:
        pen.put(pen.left + indent, name, 21, colour)
        pen.put(pen.right - 150, volume, 21, colour, flush_right=True)
        pen.put(pen.right, attenuation, 21, colour, flush_right=True)
        pen.y += 30

    if exam.name == ORGANS:
        row("Region", "Volume", "Mean", GREY, indent=0)
    for region in exam.findings.sought:
        name, found = wording.region_words(exam, region), exam.findings.of(region)
        pen.draw.rectangle((pen.left, pen.y + 4, pen.left + 18, pen.y + 22), COLOURS[region])
        if found is None or found.implausible:
            row(name, "implausible" if found else "not found", "", AMBER if found else GREY)
        else:
            row(name, wording.volume(found), wording.attenuation(found), AMBER if found.partial else WHITE)
    if exam.name == ORGANS and result.attenuation_difference is not None:
        ratio = "" if result.volume_ratio is None else f"ratio {result.volume_ratio:.1f}"
        row("Liver against spleen", ratio, f"{round(result.attenuation_difference):+d} HU", GREY)


def _scores(pen: Pen, result: Result) -> None:
    pen.rule()
    pen.write("Clinical scores", 21, bold=True, after=6)
    for score in result.chart.scores:
        pen.put(pen.left, score.name, 21)
        Pen(pen.draw, pen.left + 150, pen.right, pen.y).write(clinical_wording.score_value(score), 21)
        pen.y += 30
    pen.write(clinical_wording.NO_HE_PROBABILITY, 17, GREY)
