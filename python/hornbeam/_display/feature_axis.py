"""One feature as an axis of a plot, with room for its missing values."""

from datetime import UTC, datetime, timedelta

import numpy as np
from matplotlib import dates, ticker
from matplotlib.axis import Axis
from numpy.typing import NDArray

from .._intake import Column
from .axes import AS_WRITTEN

Floats = NDArray[np.float64]

_MARGIN = 0.05
_MISSING_STRIP = 0.1
_MOST_LEVELS_NAMED = 30
_TIME_UNITS = (86400, 3600, 60, 1)
_CALENDAR = (-6.2e10, 2.5e11)  # Seconds since 1970, within the years 1 to 9999.


class FeatureAxis:
    """Maps values to positions from `low` to `high`, and missing ones from `start` to `low`."""

    def __init__(self, name: str, column: Column, values: Floats) -> None:
        self._name, self.column, self._values = name, column, values
        if column.levels:
            self.low, self.high = -0.5, len(column.levels) - 0.5
        else:
            finite = values[np.isfinite(values)].tolist() or [0.0]
            least, most = min(finite), max(finite)
            margin = _MARGIN * ((most - least) or abs(most) or 1)
            self.low, self.high = least - margin, most + margin
        self.start = self.low - _MISSING_STRIP * (self.high - self.low) * np.isnan(values).any()

    def grid(self, n_cells: int) -> Floats:
        """Give the value in the middle of each of some equal cells."""
        middles = self.start + (self.high - self.start) * (np.arange(n_cells) + 0.5) / n_cells
        values = middles.round() if self.column.levels else middles
        return np.where(middles < self.low, np.nan, values)

    def positions(self, generator: np.random.Generator) -> Floats:
        """Place the rows, spreading out those that share a level or whose value is missing."""
        jitter = generator.uniform(-0.3, 0.3, len(self._values))
        placed = np.clip(self._values, self.low, self.high) + jitter * bool(self.column.levels)
        in_strip = self.start + (0.5 + jitter) * (self.low - self.start)
        return np.where(np.isnan(self._values), in_strip, placed)

    def label(self, axis: Axis) -> None:
        axis.set_label_text(self._name, **AS_WRITTEN)
        has_missing = self.start < self.low
        if self.column.kind == "number" and not has_missing:
            axis.set_major_locator(ticker.MaxNLocator(6, steps=[1, 2, 5, 10]))
            return
        ticks = {at: text for at, text in self._ticks().items() if self.low <= at <= self.high}
        if has_missing:
            ticks = {(self.start + self.low) / 2: "missing"} | ticks
        style = dict(AS_WRITTEN)
        if axis is axis.axes.xaxis and len(ticks) * max(map(len, ticks.values()), default=0) > 40:
            style |= {"rotation": 35, "horizontalalignment": "right", "rotation_mode": "anchor"}
        axis.set_ticks(list(ticks), list(ticks.values()), **style)

    def _ticks(self) -> dict[float, str]:
        column = self.column
        if column.levels:
            step = -(-len(column.levels) // _MOST_LEVELS_NAMED)
            return {code: str(column.levels[code]) for code in range(0, len(column.levels), step)}
        if column.kind == "date":
            places = _round_dates(self.low, self.high)
        else:
            units = _TIME_UNITS if column.kind == "duration" else ()
            unit = next((unit for unit in units if self.high - self.low > 3 * unit), 1)
            locator = ticker.MaxNLocator(6, steps=[1, 2, 5, 10])
            places = [unit * at for at in locator.tick_values(self.low / unit, self.high / unit)]
        return {at: column.describe(float(at)) for at in places}


def _round_dates(low: float, high: float) -> list[float]:
    """Find a few round dates between two others, all as seconds since 1970."""
    epoch = datetime.fromtimestamp(0, UTC)
    ends = (epoch + timedelta(seconds=end) for end in np.clip([low, high], *_CALENDAR))
    days = dates.AutoDateLocator(UTC, minticks=3).tick_values(*ends)  # type: ignore[no-untyped-call]
    return [moment.timestamp() for moment in dates.num2date(days)]  # type: ignore[no-untyped-call]
