"""The summary's layout: the risk and its drivers, the volumes, the overlays and the caveats."""

from PIL import Image, ImageDraw

from analysis.regions.names import Region
from analysis.verdicts import Examined
from analysis.volume import Volume
from dicom_node.results import wording
from dicom_node.results.codes import COLOURS
from dicom_node.results.pen import AMBER, BLACK, BLUE, GREY, WHITE, Colour, Pen, font
from dicom_node.results.result import Result
from dicom_node.results.views import axial_view, coronal_view, telling_levels
from models.risk import Risk

WIDTH, TALLEST, MARGIN, COLUMN = 1500, 6000, 30, 680
LONGEST_BAR = 80


def draw_summary(result: Result, examined: Examined | None) -> Image.Image:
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

    column = Pen(draw, MARGIN, MARGIN + COLUMN, top + MARGIN)
    for risk in result.risks:
        _risk(column, risk)
        column.rule()
    if examined is None:
        column.right, views_end = WIDTH - MARGIN, 0
        column.write("The earlier result no longer holds", 56, AMBER, bold=True, after=12)
        column.write(wording.headline(result), 28)
    else:
        _volumes(column, result)
        views_end = _views(page, examined.scan.volume, examined.regions, column.right + MARGIN, top + MARGIN)

    foot = Pen(draw, MARGIN, WIDTH - MARGIN, max(column.y, views_end))
    foot.rule()
    for caveat in wording.caveats(result):
        foot.write(caveat, 21, AMBER, after=2)
    foot.write(wording.DISCLAIMER, 21, after=4)
    foot.write(wording.provenance(result), 17, GREY, after=MARGIN)
    return page.crop((0, 0, WIDTH, foot.y + foot.y % 2))


def _risk(pen: Pen, risk: Risk) -> None:
    pen.write(wording.risk_label(risk), 24, bold=True)
    if risk.probability is None:
        pen.y += 8
        pen.write("Not estimated", 64, AMBER, bold=True, after=6)
        for reason in risk.withheld:
            pen.write(wording.sentence(reason), 24, after=6)
        return
    pen.write(wording.percent(risk.probability), 110, bold=True, after=-10)
    pen.write(f"Estimated for {risk.population}.", 21, after=2)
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


def _volumes(pen: Pen, result: Result) -> None:
    def row(name: str, volume: str, attenuation: str, colour: Colour, indent: int = 30) -> None:
        pen.put(pen.left + indent, name, 21, colour)
        pen.put(pen.right - 150, volume, 21, colour, flush_right=True)
        pen.put(pen.right, attenuation, 21, colour, flush_right=True)
        pen.y += 30

    row("Region", "Volume", "Mean", GREY, indent=0)
    measured = {found.region: found for found in result.measurements}
    for region in Region:
        name, found = region.words.capitalize(), measured.get(region)
        pen.draw.rectangle((pen.left, pen.y + 4, pen.left + 18, pen.y + 22), COLOURS[region])
        if found is None or found.implausible:
            row(name, "implausible" if found else "not found", "", AMBER if found else GREY)
        else:
            row(name, wording.volume(found), f"{round(found.mean_hu)} HU", AMBER if found.partial else WHITE)
    if result.attenuation_difference is not None:
        ratio = "" if result.volume_ratio is None else f"ratio {result.volume_ratio:.1f}"
        row("Liver against spleen", ratio, f"{round(result.attenuation_difference):+d} HU", GREY)


def _views(page: Image.Image, image: Volume, regions: Volume, left: int, top: int) -> int:
    """Draw the overlays from `left` to the margin, and return where they end."""
    width = WIDTH - MARGIN - left
    half, tall, short = width // 2 - 5, 490, 290
    (level,) = telling_levels(regions, 1, 1)
    views = [(coronal_view(image, regions, level, (width, tall)), (left, top))]
    for x, level in zip((left, left + width - half), telling_levels(regions, 0, 2), strict=True):
        views.append((axial_view(image, regions, level, (half, short)), (x, top + tall + 10)))
    for view, corner in views:
        ImageDraw.Draw(view).text((4, 2), "R", WHITE, font(20, bold=True), stroke_width=2, stroke_fill=BLACK)
        page.paste(view, corner)
    return top + tall + 10 + short
