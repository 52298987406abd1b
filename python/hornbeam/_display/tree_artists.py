"""A laid-out tree as matplotlib artists."""

from functools import cache, partial

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.font_manager import FontProperties
from matplotlib.patches import BoxStyle, PathPatch
from matplotlib.path import Path
from matplotlib.text import Annotation
from matplotlib.textpath import text_to_path
from matplotlib.transforms import Affine2D, ScaledTranslation

from .axes import AS_WRITTEN
from .layout import CORNER_RADIUS, Box, Layout, Measure, Text

POINTS_PER_INCH = 72

_LARGEST_FONT = 14
_HINTING_ALLOWANCE = 1.04  # Glyphs that are fitted to the pixel grid may come out wider.
_BAND_CODES = [Path.MOVETO, *[Path.CURVE4] * 3, Path.LINETO, *[Path.CURVE4] * 3]


def measure_in_current_font() -> Measure:
    """Make a function that measures lines in the font that rcParams name now."""
    fonts = [FontProperties(size=1, weight=weight) for weight in ("normal", "bold")]

    @cache
    def measure(line: str, is_bold: bool) -> float:
        width, _, _ = text_to_path.get_text_width_height_descent(line, fonts[is_bold], ismath=False)
        return float(width) * _HINTING_ALLOWANCE

    return measure


def size_in_points(ax: Axes) -> tuple[float, float]:
    points_per_pixel = POINTS_PER_INCH / ax.figure.dpi
    return ax.bbox.width * points_per_pixel, ax.bbox.height * points_per_pixel


class TreeArtist(Artist):
    """Adds a tree to the middle of some axes, and scales it with them before each drawing."""

    zorder = -1  # Before the artists that it scales.

    def __init__(self, ax: Axes, layout: Layout, rounded: bool, fontsize: float | None) -> None:
        super().__init__()
        self._ax, self._fontsize, self._extent = ax, fontsize, (layout.width, layout.height)
        self._to_inches = Affine2D()
        centre = ScaledTranslation(0.5, 0.5, ax.transAxes)  # type: ignore[arg-type]
        self._to_pixels = self._to_inches + ax.figure.dpi_scale_trans + centre

        for band in layout.bands:
            patch = PathPatch(Path(band.points, _BAND_CODES), facecolor=band.color, linewidth=0)
            patch.set(transform=self._to_pixels, clip_on=False, in_layout=False)
            ax.add_artist(patch)
        texts = [*(box.details for box in layout.boxes), *layout.labels]
        self._sizes = [text.size for text in texts]
        self.annotations = list(map(self._annotate, texts))
        for box, annotation in zip(layout.boxes, self.annotations, strict=False):
            _frame(annotation, box, CORNER_RADIUS if rounded else 0)
        ax.add_artist(self)
        self._scale()

    def draw(self, renderer: RendererBase) -> None:
        """Follow the axes, which a window or a layout engine may have resized."""
        self._scale()

    def _annotate(self, text: Text) -> Annotation:
        return self._ax.annotate(
            "\n".join(text.lines),
            (text.x, text.y),
            xycoords=self._to_pixels,
            color=text.color,
            fontweight="bold" if text.is_bold else "normal",
            horizontalalignment=text.align,
            verticalalignment="center",
            linespacing=1.2,
            annotation_clip=False,
            in_layout=self._fontsize is not None,  # Only then can it outgrow the axes.
            **AS_WRITTEN,
        )

    def _scale(self) -> None:
        (width, height), (room_x, room_y) = self._extent, size_in_points(self._ax)
        points = self._fontsize or min(room_x / width, room_y / height, _LARGEST_FONT)
        inches = points / POINTS_PER_INCH
        self._to_inches.clear().translate(-width / 2, -height / 2).scale(inches, -inches)
        for annotation, size in zip(self.annotations, self._sizes, strict=True):
            annotation.set_fontsize(points * size)
            if frame := annotation.get_bbox_patch():
                frame.set_linewidth(points / 11)


def _frame(details: Annotation, box: Box, radius: float) -> None:
    """Draw a whole box as the background of its details."""
    outline = partial(_outline, box.width, box.height, box.details.y - box.top, radius)
    details.set_bbox(
        {
            "boxstyle": outline,
            "pad": 0,
            "facecolor": box.styled.fill,
            "edgecolor": box.styled.border,
            "linestyle": "dashed" if box.styled.node.is_cut else "solid",
        }
    )


def _outline(width: float, height: float, above: float, radius: float, *text: float) -> Path:
    """Outline a box whose top is `above` a text's middle. Matplotlib gives `text`, in pixels."""
    x, y, text_width, text_height, unit = text
    left = x + (text_width - width * unit) / 2
    bottom = y + text_height / 2 + (above - height) * unit
    shape = BoxStyle.Round(pad=0, rounding_size=radius)
    return shape(left, bottom, width * unit, height * unit, unit)
