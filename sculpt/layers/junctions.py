"""Brings roads, and rivers, to one height where they meet, and keeps roads within their grade. Needs no device."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
lazy from scipy.sparse import csr_array
lazy from scipy.sparse.csgraph import dijkstra
lazy from scipy.spatial import cKDTree

from sculpt.layers.courses import Course
from sculpt.layers.features import River, Road

_ACROSS = np.cos(np.radians(30))
"""Roads whose headings are farther apart than this cross, and others run together."""
_ROUNDING = 1e-9
"""Metres. A station that moves less stays put, so that a far road never has it carved again."""
_OWN_NEIGHBOURS = 24
"""More than the stations of one road that lie along it within its width."""


class _Meeting(NamedTuple):
    """Stations of two courses, in pairs."""

    first: np.ndarray
    second: np.ndarray
    climbs: np.ndarray = np.empty(0)
    """For roads, the most metres that one may be above the other."""


_Pair = tuple[Course, Course]


class Junctions:
    """Remembers where courses meet, which depends only on their points."""

    def __init__(self) -> None:
        self._known: dict[type, tuple[set[Course], dict[_Pair, _Meeting]]] = {}

    def join(self, courses: list[Course]) -> None:
        """Changes the `levels` of fitted courses of one kind."""
        if (kind := type(courses[0].feature)) is River:
            _join_rivers(courses, self._meetings(courses, _confluence))
        elif kind is Road:
            _join_roads(courses, self._meetings(courses, _crossing))

    def _meetings(
        self, courses: list[Course], find: Callable[[Course, Course], _Meeting | None]
    ) -> dict[_Pair, _Meeting]:
        """Looks only at the new courses, and at those whose boxes overlap theirs."""
        kind, present = type(courses[0].feature), set(courses)
        seen, known = self._known.get(kind, (set(), {}))
        meetings = {pair: met for pair, met in known.items() if present.issuperset(pair)}
        low, high = np.array([course.bounds for course in courses]).swapaxes(0, 1)
        for new in (number for number, course in enumerate(courses) if course not in seen):
            for other in np.flatnonzero(((low <= high[new]) & (high >= low[new])).all(axis=1)).tolist():
                a, b = courses[min(new, other)], courses[max(new, other)]
                if (other >= new or courses[other] in seen) and (met := find(a, b)) and len(met.first):
                    meetings[a, b] = met
        self._known[kind] = present, meetings
        return meetings


def _nearest(a: Course, b: Course, within: float) -> _Meeting:
    """Each station of the first that is that near to the second, with the nearest there."""
    in_b = cKDTree(b.stations).query(a.stations, distance_upper_bound=within)[1]
    in_a = np.flatnonzero(in_b < len(b.stations))
    return _Meeting(in_a, in_b[in_a])


def _touching(a: Course, b: Course) -> float:
    """Stations this near may stand for places that touch."""
    return a.half + b.half + max(a.reach, b.reach) / 5 + 2


def _confluence(a: Course, b: Course) -> _Meeting | None:
    """The stations that are one another's nearest, where the two channels touch."""
    if a is b:
        return None
    there, back = _nearest(a, b, _touching(a, b)), _nearest(b, a, _touching(a, b))
    is_mutual = back.second[np.searchsorted(back.first, there.second)] == there.first
    return _Meeting(there.first[is_mutual], there.second[is_mutual])


def _on_one_floor(pair: _Pair, met: _Meeting) -> np.ndarray:
    """A course in a tunnel does not meet one that passes over it."""
    return pair[0].opens[met.first] == pair[1].opens[met.second]


def _join_rivers(rivers: list[Course], meetings: dict[_Pair, _Meeting]) -> None:
    """Where two meet, both take the lower bed, or the higher one would have to climb out of the other."""
    depths = {river: getattr(river.feature, "depth", 0.0) for river in rivers}
    beds = {river: river.levels - depths[river] for river in rivers}
    changed = set(rivers)
    while waiting := [(pair, met) for pair, met in meetings.items() if not changed.isdisjoint(pair)]:
        changed = set()
        for pair, met in waiting:
            (a, b), is_level = pair, _on_one_floor(pair, met)
            i, j = met.first[is_level], met.second[is_level]
            lowest = np.minimum(beds[a][i], beds[b][j])
            for river, stations in ((a, i), (b, j)):
                if (lowest < beds[river][stations]).any():
                    beds[river][stations] = lowest
                    beds[river] = np.minimum.accumulate(beds[river])
                    changed.add(river)
    for river in rivers:
        river.levels = beds[river] + depths[river]


def _crossing(a: Course, b: Course) -> _Meeting:
    """The stations where one road's shoulder lies on the other, or where a road comes back onto itself."""
    if a is b:
        gaps, others = cKDTree(a.stations).query(a.stations, _OWN_NEIGHBOURS, distance_upper_bound=2 * a.half + 1)
        own, rank = np.nonzero(np.isfinite(gaps))
        is_back = a.along[others[own, rank]] - a.along[own] > 2 * (gaps[own, rank] + a.reach) * a.cell_size
        pairs = own[is_back], others[own, rank][is_back]
    else:
        within = max(a.half + b.reach, b.half + a.reach)
        there, back = _nearest(a, b, within), _nearest(b, a, within)
        pairs = np.append(there.first, back.second), np.append(there.second, back.first)
    i, j = np.unique(pairs, axis=1)
    cells = np.linalg.norm(a.stations[i] - b.stations[j], axis=1)
    # A road is level from side to side, so one that crosses it must be level for that far.
    crosses = abs((a.headings[i] * b.headings[j]).sum(axis=1)) < _ACROSS
    metres = np.maximum(cells - crosses * max(a.half, b.half), 0) * a.cell_size
    return _Meeting(i, j, metres * min(a.max_grade, b.max_grade))


def _join_roads(roads: list[Course], meetings: dict[_Pair, _Meeting]) -> None:
    """Halfway between all cutting and all filling, then brought to the ground at dead ends and to given heights."""
    *firsts, count = np.cumsum([0, *(len(road.levels) for road in roads)]).tolist()
    first = dict(zip(roads, firsts, strict=True))
    ways, is_dead_end = [], np.zeros(count, bool)
    for road in roads:
        if not road.has_heights:
            stations = first[road] + np.arange(len(road.along))
            ways.append((stations[:-1], stations[1:], np.diff(road.along) * road.max_grade))
            is_dead_end[stations[[0, -1]]] = (road.stations == road.on_world)[[0, -1]].all(axis=1)
    if not ways:
        return
    for (a, b), met in meetings.items():
        is_level = _on_one_floor((a, b), met)
        ways.append(way := (first[a] + met.first[is_level], first[b] + met.second[is_level], met.climbs[is_level]))
        is_dead_end[way[0]] = is_dead_end[way[1]] = False
    starts, ends, climbs = map(np.concatenate, zip(*ways, strict=True))
    cut = partial(_cut, starts, ends, climbs)
    wanted = np.concatenate([road.levels for road in roads])
    is_given = np.concatenate([np.full(len(road.levels), road.has_heights) for road in roads])

    levels = wanted.copy()
    levels[~is_given] = (cut(wanted, ~is_given)[~is_given] - cut(-wanted, ~is_given)[~is_given]) / 2
    for is_held in (is_dead_end, is_given):
        lowest, highest = -cut(-wanted, is_held), cut(wanted, is_held)
        levels = np.minimum(np.maximum(levels, lowest), highest)
        is_torn = lowest > highest  # Between heights that are too far apart, it misses both by as little as it can.
        levels[is_torn] = (lowest[is_torn] + highest[is_torn]) / 2
    levels = np.where(is_given | (abs(levels - wanted) < _ROUNDING), wanted, levels)
    for road in roads:
        road.levels = levels[first[road] :][: len(road.levels)]


def _cut(
    starts: np.ndarray, ends: np.ndarray, climbs: np.ndarray, heights: np.ndarray, chosen: np.ndarray
) -> np.ndarray:
    """The highest that each station can be, along those ways, if none of the chosen is over its height."""
    count, sources, low = len(heights), np.flatnonzero(chosen), heights.min()
    edges = np.r_[starts, ends, np.full(len(sources), count)], np.r_[ends, starts, sources]
    graph = csr_array((np.r_[climbs, climbs, heights[sources] - low], edges), shape=(count + 1, count + 1))
    return low + dijkstra(graph, indices=count)[:count]
