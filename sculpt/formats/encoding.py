"""Works out how a file's stored values turn into metres."""

from dataclasses import dataclass

import numpy as np

from sculpt.errors import SculptError
from sculpt.formats.dataset import HUGE, Dataset

_NEARLY_FRACTIONS = (-0.1, 1.1)  # Filters overshoot a little.
_GLANCES = 5  # Rows.

_UNIT_NAMES = {
    1.0: ("m", "metre", "metres", "meter", "meters"),
    0.3048: ("ft", "foot", "feet", "international foot"),
    1200 / 3937: ("us survey foot", "us survey feet", "us-ft", "ftus", "foot_us"),
    1000.0: ("km", "kilometre", "kilometres", "kilometer", "kilometers"),
    0.1: ("dm", "decimetre", "decimetres", "decimeter", "decimeters"),
    0.01: ("cm", "centimetre", "centimetres", "centimeter", "centimeters"),
    0.001: ("mm", "millimetre", "millimetres", "millimeter", "millimeters"),
}
_METRES_PER_UNIT = {name: metres for metres, names in _UNIT_NAMES.items() for name in names}


class NotFractionsError(SculptError):
    """Floats that were taken to run from 0 to 1 do not."""


@dataclass(frozen=True)
class Codes:
    """Whole numbers that index a table of heights."""

    table: np.ndarray

    def metres(self, channels: np.ndarray) -> np.ndarray:
        # No code is out of range, and this mode skips the check.
        return self.table.take(_grey(channels), mode="wrap")


@dataclass(frozen=True)
class Scaled:
    scale: float
    offset: float

    def metres(self, channels: np.ndarray) -> np.ndarray:
        """May return a view of `channels`."""
        values = _grey(channels)
        if (self.scale, self.offset) != (1, 0):
            values = np.multiply(values, self.scale, dtype=np.float64)
            values += self.offset
            if not -HUGE < values.min() <= values.max() < HUGE:
                raise SculptError("its scale and offset give heights that are not finite; correct them")
        return values.astype(np.float32, copy=False)


@dataclass(frozen=True)
class Fractions(Scaled):
    """Floats from 0 to 1, as terrain generators export them."""

    limits: tuple[float, float]

    def metres(self, channels: np.ndarray) -> np.ndarray:
        if channels[0].min() < self.limits[0] or channels[0].max() > self.limits[1]:
            raise NotFractionsError("its values are not fractions from 0 to 1; leave height_range out")
        return super().metres(channels)


@dataclass(frozen=True)
class Packed:
    """One 24-bit number in red, green and blue, as web map tiles have it. Float32 holds any such exactly."""

    zero: int
    per_metre: int

    def metres(self, channels: np.ndarray) -> np.ndarray:
        values = channels[0].astype(np.float32)
        for digit in channels[1:]:
            values *= 256
            values += digit
        values -= self.zero
        values /= self.per_metre
        return values


Encoding = Codes | Scaled | Packed
TILE_ENCODINGS = {"terrarium": Packed(32768 * 256, 256), "terrain-rgb": Packed(100_000, 10)}


def _grey(channels: np.ndarray) -> np.ndarray:
    if all(np.array_equal(channels[0], other) for other in channels[1:]):
        return channels[0]
    if channels.dtype.kind == "f" and not channels[1:].any():  # Game engines keep heights in red alone.
        return channels[0]
    tiles = ', or for a map tile set encoding to "terrarium" or "terrain-rgb"' if channels.dtype == np.uint8 else ""
    raise SculptError(f"it is a colour image; export a greyscale heightmap, with 16 bits if you can{tiles}")


def tile_encoding(dataset: Dataset, name: str) -> Encoding:
    if dataset.dtype != np.uint8 or (dataset.colours != 3 and dataset.palette is None):
        raise SculptError(f"a {name} tile has 8-bit red, green and blue, and it does not; leave encoding out")
    return TILE_ENCODINGS[name]


def choose_encoding(
    dataset: Dataset, height_range: tuple[float, ...] | None, extent: float, may_guess_fractions: bool, notes: list[str]
) -> Encoding:
    """For a file whose longer side is `extent` metres. Adds what it assumes to `notes`."""
    says = bool(dataset.unit) or (dataset.scale, dataset.offset) != (1, 0)
    may_be_codes = dataset.dtype.kind == "u" and dataset.dtype.itemsize <= 2 and not says
    may_be_fractions = dataset.dtype.kind == "f" and dataset.crs is None and not says
    limits = (-1.0, 2.0)

    if height_range is None:
        height_range, limits = (0.0, float(f"{extent / 8:.2g}")), _NEARLY_FRACTIONS
        top = f"{height_range[1]:g} m; set height_range to change them"
        if may_be_codes and dataset.is_picture:
            notes.append(f"the file gives no heights, so black is 0 m and white {top}")
        elif may_be_fractions and may_guess_fractions and _looks_like_fractions(dataset):
            notes.append(f"the file's values lie within 0 to 1, so 0 is 0 m and 1 is {top}")
        else:
            unit = _height_unit(dataset, says, notes)
            return Scaled(dataset.scale * unit, dataset.offset * unit)
    low, high = height_range
    if may_be_codes:
        return Codes(np.linspace(low, high, dataset.top_code + 1).astype(np.float32))
    if may_be_fractions:
        return Fractions(high - low, low, limits)
    raise SculptError("it holds real heights, not image codes; leave height_range out")


def _looks_like_fractions(dataset: Dataset) -> bool:
    """By rows from all over the file, so that a crop of low ground is scaled as the whole is."""
    if not dataset.is_picture or dataset.transform is not None:
        return False
    rows, cols = dataset.shape
    for row in ((2 * i + 1) * rows // (2 * _GLANCES) for i in range(_GLANCES)):
        values = dataset.glance(slice(row, row + 1), slice(0, min(cols, 1 << 16)))
        if (values < _NEARLY_FRACTIONS[0]).any() or (values > _NEARLY_FRACTIONS[1]).any():
            return False
    return True


def _height_unit(dataset: Dataset, says: bool, notes: list[str]) -> float:
    """Metres in one unit of height."""
    if name := dataset.unit:
        metres = _METRES_PER_UNIT.get(name.strip().lower())
        if metres is None:
            notes.append(f"the file's height unit {name!r} is unknown, so metres were assumed")
        elif metres != 1:
            notes.append(f"heights were converted from {name.strip()} to metres")
        return metres or 1.0
    if dataset.crs is None:
        if not says:
            notes.append(
                "the file gives no height unit, so its values were taken as metres; set height_unit to change it"
            )
        return 1.0
    name, metres = dataset.crs.units_factor
    if not 0.3 < metres < 0.31:
        return 1.0
    notes.append(
        f"the file gives no height unit, so that of its grid, {name}, was assumed; set height_unit to change it"
    )
    return metres
