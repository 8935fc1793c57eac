"""Writing lines of text down a column of a picture."""

from dataclasses import dataclass
from functools import cache
from importlib.metadata import distribution

from PIL import ImageDraw, ImageFont

Colour = tuple[int, int, int]
WHITE, GREY, AMBER, BLUE, BLACK = (240, 240, 240), (170, 175, 182), (255, 190, 70), (110, 180, 255), (0, 0, 0)
LINE_HEIGHT = 1.3


@cache
def font(size: int, bold: bool = False) -> ImageFont.FreeTypeFont:
    # A server may have no fonts; matplotlib brings these, and finding them needs no import of it.
    name = f"matplotlib/mpl-data/fonts/ttf/DejaVuSans{'-Bold' if bold else ''}.ttf"
    return ImageFont.truetype(str(distribution("matplotlib").locate_file(name)), size)


@dataclass
class Pen:
    """`y` is the top of the next line."""

    draw: ImageDraw.ImageDraw
    left: int
    right: int
    y: int

    def write(
        self, text: str, size: int, colour: Colour = WHITE, *, bold: bool = False, after: int = 0
    ) -> None:
        """Wrap a paragraph to the column, and move below it."""
        face, lines = font(size, bold), [""]
        for word in text.split():
            longer = f"{lines[-1]} {word}".lstrip()
            if lines[-1] and face.getlength(longer) > self.right - self.left:
                lines.append(word)
            else:
                lines[-1] = longer
        for line in lines:
            self.draw.text((self.left, self.y), line, colour, face)
            self.y += round(size * LINE_HEIGHT)
        self.y += after

    def put(self, x: int, text: str, size: int, colour: Colour = WHITE, *, flush_right: bool = False) -> None:
        """Set text on the current line without moving on."""
        self.draw.text((x, self.y), text, colour, font(size), anchor="ra" if flush_right else "la")

    def rule(self) -> None:
        self.draw.line((self.left, self.y + 10, self.right, self.y + 10), (60, 64, 70), 2)
        self.y += 24
