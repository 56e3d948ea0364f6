"""A road, river or fault as short segments with heights. Plain planning: no device. Places are in cells."""

from functools import cached_property

import numpy as np

from sculpt.errors import SculptError
from sculpt.field.lattice import Lattice
from sculpt.gpu.layout import Constants, Struct, f32, i32, vec2f
from sculpt.layers.features import Fault, River, Road

Carved = Fault | Road | River

SEGMENT = Struct(
    "Segment",
    start=vec2f,
    end=vec2f,
    levels=vec2f,  # Metres at each end: a road's surface, a river's water or a fault's offset.
    opens=vec2f,  # 0 at an end that is under a roof, and otherwise 1.
    half=f32,
    reach=f32,
    depth=f32,
    feature=i32,  # Four times its id, plus its stage.
)
STAGES = (Fault, Road, River)
"""Each is carved into what those before it have made."""
STAGE_NAMES = Constants(**{kind.__name__.upper(): number for number, kind in enumerate(STAGES)})
MOST_FLOORS = 8

_MOST_STATIONS = 200_000
_MOST_REACH = 4096


class Course:
    """Stations along a centripetal Catmull-Rom spline. Moving a point moves only those of four spans."""

    def __init__(self, number: int, feature: Carved, lattice: Lattice) -> None:
        self.feature, self.stage, self.cell_size = feature, STAGES.index(type(feature)), lattice.cell_size
        self._number, cell, name = number, lattice.cell_size, type(feature).__name__
        self.half = 1.5 if isinstance(feature, Fault) else max(feature.width / cell / 2, 1)
        side = feature.shoulder if isinstance(feature, Road) else feature.width
        self.reach = self.half + max(side / cell, 1)
        if self.reach > _MOST_REACH:
            raise SculptError(
                f"a {name} may reach {_MOST_REACH:,} cells to each side, not {self.reach:,.0f}; narrow it"
            )
        points = np.array(feature.points)
        places = points[:, :: points.shape[1] - 1] / cell
        is_new = np.append(True, np.linalg.norm(np.diff(places, axis=0), axis=1) > 1e-2)
        points, places = points[is_new], places[is_new]
        if len(places) < 2:
            raise SculptError(f"a {name}'s points are all in one place; move one of them")
        counts = np.ceil(np.linalg.norm(np.diff(places, axis=0), axis=1) / np.clip(self.reach / 5, 2, 16))
        if counts.sum() > _MOST_STATIONS or abs(places).max() > 1e6:
            raise SculptError(f"the {name} is far longer than the world, or far outside it; its points are in metres")
        span = np.append(np.repeat(np.arange(len(counts)), counts.astype(int)), len(counts) - 1)
        share = (np.arange(len(span)) - (np.cumsum(counts) - counts)[span]) / counts[span]
        self.stations = np.rint(_spline(places, span, share[:, None]) * 256) / 256
        self.on_world = np.clip(self.stations, 0, (lattice.cols - 1, lattice.rows - 1))
        margin = 1.2 * self.reach + 1
        self.bounds = self.stations.min(axis=0) - margin, self.stations.max(axis=0) + margin
        """Two courses whose bounds are apart cannot meet: two margins cover the distances that `junctions` searches."""
        steps = np.linalg.norm(np.diff(self.stations, axis=0), axis=1)
        self.along = np.append(0, np.cumsum(steps)) * cell
        at_points = self.along[np.append(0, np.cumsum(counts)).astype(int)]
        self._given = np.interp(self.along, at_points, points[:, 1]) if points.shape[1] == 3 else None
        self.has_heights, self.max_grade = self._given is not None, getattr(feature, "max_grade", 0.0)
        self.floors = np.full((len(span), MOST_FLOORS), np.nan)
        """Of the brushed terrain at each station, from the top down."""
        self.levels, self.opens = np.zeros(len(span)), np.ones(len(span))

    @cached_property
    def headings(self) -> np.ndarray:
        """A unit vector at each station, or zero where the course turns straight back."""
        ways = np.gradient(self.stations, axis=0)
        return ways / np.maximum(np.linalg.norm(ways, axis=1, keepdims=True), 1e-9)

    def fit(self, tops: np.ndarray) -> None:
        """Sets `levels` and `opens`, given the topmost surface after the earlier stages. `Junctions` does the rest."""
        feature, along = self.feature, self.along
        if isinstance(feature, Fault):
            t = np.minimum(np.minimum(along, along[-1] - along) / min(feature.width, along[-1] / 2), 1)
            self.levels = feature.offset * t * t * (3 - 2 * t)
            return
        ground = self._walk(tops)
        if isinstance(feature, River):
            self.levels = np.minimum.accumulate(ground)
        elif self._given is not None:
            self.levels = self._given
        else:
            self.levels = _smoothed(ground)

    def segments(self) -> np.ndarray:
        rows = np.zeros(len(self.stations) - 1, SEGMENT.dtype)
        rows["start"], rows["end"] = self.stations[:-1], self.stations[1:]
        for name in ("levels", "opens"):
            rows[name][:, 0], rows[name][:, 1] = getattr(self, name)[:-1], getattr(self, name)[1:]
        rows["half"], rows["reach"], rows["depth"] = self.half, self.reach, getattr(self.feature, "depth", 0)
        rows["feature"] = (4 * self._number + self.stage) % 2**31
        return rows

    def _walk(self, tops: np.ndarray) -> np.ndarray:
        """Where there are several floors it keeps to the one nearest to the last, and so goes through tunnels."""
        ground, self.opens = tops.copy(), np.ones(len(tops))
        for i in np.flatnonzero(~np.isnan(self.floors[:, 1])).tolist():
            aim = ground[max(i - 1, 0)] if self._given is None else self._given[i]
            floors = np.append(tops[i], self.floors[i, 1:])
            if floor := np.nanargmin(abs(floors - aim)):
                ground[i], self.opens[i] = floors[floor], 0
        return ground


def _spline(places: np.ndarray, span: np.ndarray, t: np.ndarray) -> np.ndarray:
    chords = np.diff(places, axis=0)
    chords = np.concatenate([chords[:1], chords, chords[-1:]])
    times = np.linalg.norm(chords, axis=1, keepdims=True) ** 0.5
    speeds = chords / times
    tangents = (speeds[:-1] * times[1:] + speeds[1:] * times[:-1]) / (times[:-1] + times[1:])
    chord, first, last = chords[span + 1], tangents[span] * times[span + 1], tangents[span + 1] * times[span + 1]
    return places[span] + t * chord + t * (1 - t) * ((1 - t) * (first - chord) - t * (last - chord))


def _smoothed(values: np.ndarray) -> np.ndarray:
    """The ends stay where they are."""
    window = np.hanning(15)
    return np.convolve(np.pad(values, 7, "reflect", reflect_type="odd"), window / window.sum(), "valid")
