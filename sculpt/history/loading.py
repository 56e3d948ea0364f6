"""Reads a world file, all of it or none."""

import os
import sqlite3
from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np

from sculpt import checks
from sculpt.field.field import Field, check_reach, make_lattice
from sculpt.field.lattice import CELLS, ColumnKey, Key
from sculpt.formats.files import PathLike
from sculpt.geometry.asset import Asset
from sculpt.gpu import device
from sculpt.history import codec, contents, database
from sculpt.history.history import History
from sculpt.history.origin import Stack, add_columns
from sculpt.history.records import Record
from sculpt.history.samples import check_chunk, checked_brick, checked_layer, unpack_tiles
from sculpt.history.saving import Link, read_about, status_of
from sculpt.layers.features import LandMask
from sculpt.layers.plan import MapStep

_TILES_AT_ONCE = 32


def load(path: PathLike) -> tuple[History, Link, dict[str, Any]]:
    """Also returns the file's description of the world."""
    gpu = device.current()
    with gpu.guard, database.reading(path) as connection, ExitStack() as stack:  # A save takes them in this order too.
        pool = ThreadPoolExecutor(os.cpu_count())
        stack.callback(pool.shutdown, cancel_futures=True)
        about, file = read_about(connection), Path(os.path.realpath(path))
        with codec.parsing("its description"):
            lattice = make_lattice(
                tuple(checks.integer("shape", n, 0, 2**63) for n in about["shape"]), about["cell_size"]
            )
            low, high = (checks.number("base_range", height) for height in about["base_range"])
            link = Link(
                file,
                str(about["save"]),
                status_of(file),
                position=checks.integer("position", about["position"], 0, 2**40),
            )
        if connection.execute("SELECT count(*) FROM tiles").fetchone()[0] != lattice.nx * lattice.nz:
            raise codec.Damaged(
                f"it declares {lattice.rows:,} x {lattice.cols:,} samples, and has tiles for another size"
            )
        field = Field(gpu, lattice)
        field.base_range = low, high
        reader = _Reader(connection, link, field, pool)
        reader.terrain()
        assets = codec.read_assets(reader.rows("assets"))
        history, about = reader.past(assets), read_about(connection, assets)
        with codec.parsing("its map"):
            start = field.plan
            _move_sea(about)
            field.change_plan(dict(MapStep(about.get("plan", {})).changes))
            history.origin.plan = (
                {**start, **dict(MapStep(about.get("base_plan") or {}).changes)} if history.steps else field.plan
            )
        reader.finish()
        if link.total != about.get("total"):
            raise codec.Damaged("some of its rows are missing, or are from another save")
        tables = contents.terrain(field) | contents.past(history) | {"assets": contents.assets(about, history.steps)}
        link.tokens = {
            name: {number: table.tokens.get(number, "stale") for number in link.sums[name]}
            for name, table in tables.items()
        }
        return history, link, about


def _move_sea(about: dict[str, Any]) -> None:
    """From a look that has one into both plans."""
    if "sea_level" in about["look"]:
        level = about["look"].pop("sea_level")
        for name in ("plan", "base_plan"):
            plan = about[name] = about.get(name) or {}
            if plan.get("kind") == "island" or LandMask in map(type, plan.values()):
                plan["base_sea"] = 0.0
            if level not in (None, plan.get("base_sea")):
                plan.setdefault("sea_level", level)


class _Reader:
    def __init__(self, connection: sqlite3.Connection, link: Link, field: Field, pool: Executor) -> None:
        self._connection, self._link, self._field, self._pool = connection, link, field, pool
        self._checks: dict[str, Iterator[None]] = {}

    def finish(self) -> None:
        """Waits for the chunks, which are checked while the rest is read."""
        for table, results in self._checks.items():
            with codec.parsing(f"one of its {table}"):
                list(results)

    def terrain(self) -> None:
        field, self._present = self._field, self._volumes("")
        for keys, _, samples in self._tiles("tiles"):
            page, start = field.tiles.slot(keys[0])
            field.gpu.write(page, samples, start)
        add_columns(field, *self._present)
        field.coat.exchange(self._paint("paint"))
        field.unsurveyed.clear()
        field.chunks.suspects.clear()

    def past(self, assets: dict[int, Asset]) -> History:
        history, link = History(self._field), self._link
        origin, spill = history.origin, history.spill
        for keys, tiles, _ in self._tiles("base_tiles"):
            origin.tiles.update(zip(keys, spill.put(tiles), strict=True))
        origin.columns, blobs = self._volumes("base_")
        origin.reach = self._field.reach
        for number, blob in self.rows("steps"):
            with codec.parsing(f"step {number}"):
                history.steps.append(codec.step_from_json(codec.unpack_json(blob, assets)))
        base_paint = self._paint("base_paint")
        if history.steps:
            origin.paint = base_paint
        history.records = [None] * len(history.steps)
        for step, packets in groupby(self.rows("patches"), lambda row: row[0] >> contents.PACKET_BITS):
            stored = [blob for _, blob in packets]
            record = Record(None, spill.put(stored), sizes=list(map(len, stored)))
            with codec.parsing("its list of undo steps"):
                history.records[checks.integer("step", step, 0, len(history.steps) - 1)] = record
        history.position, history.oldest = link.position, history.records.count(None)
        if not history.oldest <= history.position <= len(history.steps) or None in history.records[history.oldest :]:
            raise codec.Damaged("its undo steps do not match its history")
        if not history.steps and not origin.columns:  # Saved without its history, so this is where a new one starts.
            origin.columns, blobs = self._present
        origin.chunks = blobs
        return history

    def rows(self, table: str) -> Iterator[tuple[int, bytes]]:
        sums = self._link.sums.setdefault(table, {})
        for number, sums[number], blob in database.rows(self._connection, table):
            yield number, blob
            self._field.gpu.guard.checkpoint()

    def _tiles(self, table: str) -> Iterator[tuple[list[Key], list[bytes], np.ndarray]]:
        """In lots. Where none is missing, those of a lot lie side by side in one page."""
        lattice = self._field.lattice
        for _, lot in groupby(self.rows(table), lambda row: row[0] // _TILES_AT_ONCE):
            numbers, blobs = zip(*lot, strict=True)
            with codec.parsing(f"one of its {table}"):
                contents.column_at(lattice, numbers[0]), contents.column_at(lattice, numbers[-1])
                keys, samples = [contents.tile_key(lattice, number) for number in numbers], unpack_tiles(blobs)
                for (cx, _, cz), tile in zip(keys, samples, strict=True):
                    if not (0 < cx < lattice.nx - 2 and 0 < cz < lattice.nz - 2):  # Past the world's edge is no data.
                        tile[: cz == 0] = tile[:, : cx == 0] = 0
                        tile[lattice.rows + 1 - cz * CELLS :] = tile[:, lattice.cols + 1 - cx * CELLS :] = 0
                self._reach(
                    max(
                        -checks.number("a height", float(samples.min())),
                        checks.number("a height", float(samples.max())),
                    )
                )
            yield keys, list(blobs), samples

    def _paint(self, table: str) -> dict[Key, bytes]:
        bricks = dict(self.rows(table))
        with codec.parsing(f"its {table}"):
            return {checked_brick(self._field.lattice, contents.brick_at(n), b): b for n, b in bricks.items()}

    def _reach(self, metres: float) -> None:
        check_reach(metres / 2, self._field.lattice.cell_size)  # Rock can stand a little past the limit.
        self._field.reach = max(self._field.reach, metres)

    def _volumes(self, prefix: str) -> tuple[dict[ColumnKey, Stack], dict[Key, bytes]]:
        lattice, stacks, blobs = self._field.lattice, {}, {}
        found = dict(self.rows(f"{prefix}chunks"))
        for number, blob in self.rows(f"{prefix}columns"):
            with codec.parsing(f"row {number} of its {prefix}columns"):
                column, stack = contents.column_at(lattice, number), _checked_stack(codec.unpack_json(blob))
                stacks[column] = stack
                for key in [(column[0], cy, column[1]) for cy, side in stack.sides if side == "samples"]:
                    blobs[key] = found[contents.chunk_number(lattice, key)]
                    self._reach(max(-key[1], key[1] + 1) * CELLS * lattice.cell_size)
        self._checks[f"{prefix}chunks"] = self._pool.map(partial(check_chunk, lattice), blobs, blobs.values())
        return stacks, blobs


def _checked_stack(value: dict[str, Any]) -> Stack:
    sides = {checked_layer(cy): side for cy, side in value["chunks"]}
    if "samples" not in sides.values() or not {"air", "solid", "samples"}.issuperset(sides.values()):
        raise ValueError("its chunks are not air, solid and samples")
    return Stack(checked_layer(value["floor"]), tuple(sorted(sides.items())))
