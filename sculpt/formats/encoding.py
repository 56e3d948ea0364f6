"""Works out how a file's stored values turn into metres."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from sculpt.errors import SculptError
from sculpt.formats.placement import is_georeferenced

HUGE = 1e30
"""No height is this large. Writers round Float32's extremes in many ways, and all of them mean no data."""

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


@dataclass(frozen=True)
class Codes:
    """Whole numbers that index a table of heights."""

    table: np.ndarray

    def metres(self, values: np.ndarray) -> np.ndarray:
        return self.table[values]


@dataclass(frozen=True)
class Scaled:
    scale: float
    offset: float

    def metres(self, values: np.ndarray) -> np.ndarray:
        """May return `values` itself."""
        if (self.scale, self.offset) != (1, 0):
            values = np.multiply(values, self.scale, dtype=np.float64)
            values += self.offset
            if not -HUGE < values.min() <= values.max() < HUGE:
                raise SculptError("its scale and offset give heights that are not finite; correct them")
        return values.astype(np.float32, copy=False)


@dataclass(frozen=True)
class Fractions(Scaled):
    """Floats from 0 to 1, as terrain generators export them."""

    def metres(self, values: np.ndarray) -> np.ndarray:
        # Filters overshoot a little, so only a value far outside shows that these are not fractions.
        if values.min() < -1 or values.max() > 2:
            raise SculptError("its values are not fractions from 0 to 1; leave height_range out")
        return super().metres(values)


def is_picture(dataset: Any) -> bool:
    """Whether image conventions apply: values are codes, and alpha is not a nodata mask."""
    return dataset.driver == "PNG" or not is_georeferenced(dataset)


def has_palette(dataset: Any) -> bool:
    """A palette has 8 bits a channel, so on deeper values it can only be a style to draw them in."""
    return dataset.colorinterp[0].name == "palette" and dataset.dtypes[0] == "uint8"


def choose_encoding(
    dataset: Any, height_range: tuple[float, ...] | None, extent: float, notes: list[str]
) -> Codes | Scaled:
    """For a rasterio dataset whose longer side is `extent` metres. Adds what it assumes to `notes`."""
    if dataset.dtypes[0].startswith("complex"):
        raise SculptError("it holds complex numbers; export a band of heights")
    dtype = np.dtype(dataset.dtypes[0])
    says = bool(dataset.units[0]) or (dataset.scales[0], dataset.offsets[0]) != (1, 0)
    may_be_codes = dtype.kind == "u" and dtype.itemsize <= 2 and not says

    if height_range is None:
        if not (may_be_codes and is_picture(dataset)):
            unit = _height_unit(dataset, says, notes)
            return Scaled(dataset.scales[0] * unit, dataset.offsets[0] * unit)
        height_range = (0.0, float(f"{extent / 8:.2g}"))
        notes.append(
            f"the file gives no heights, so black is 0 m and white {height_range[1]:g} m; "
            "set height_range to change them"
        )
    low, high = height_range
    if may_be_codes:
        return Codes(np.linspace(low, high, 2 ** _bits(dataset)).astype(np.float32))
    if dtype.kind == "f" and is_picture(dataset) and not says:
        return Fractions(high - low, low)
    raise SculptError("it holds real heights, not image codes; leave height_range out")


def _bits(dataset: Any) -> int:
    if has_palette(dataset):
        return 8
    return int(dataset.tags(1, ns="IMAGE_STRUCTURE").get("NBITS", 8 * np.dtype(dataset.dtypes[0]).itemsize))


def _height_unit(dataset: Any, says: bool, notes: list[str]) -> float:
    """Metres in one unit of height. GDAL reports a vertical coordinate system's unit as the band's."""
    if name := dataset.units[0]:
        metres = _METRES_PER_UNIT.get(name.strip().lower())
        if metres is None:
            notes.append(f"the file's height unit {name!r} is unknown, so metres were assumed")
        elif metres != 1:
            notes.append(f"heights were converted from {name.strip()} to metres")
        return metres or 1.0
    if not is_georeferenced(dataset):
        if not says:
            hint = "; set height_range if they run from 0 to 1" if "float" in dataset.dtypes[0] else ""
            notes.append(f"the file gives no height unit, so its values were taken as metres{hint}")
        return 1.0
    name, metres = dataset.crs.units_factor
    if not 0.3 < metres < 0.31:
        return 1.0
    notes.append(
        f"the file gives no height unit, so that of its grid, {name}, was assumed; "
        "set the band's unit in the file to change it"
    )
    return metres
