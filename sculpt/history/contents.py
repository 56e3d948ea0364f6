"""What goes in each table of a world file. A row's token differs whenever its data may."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import Any, NamedTuple

from sculpt.brushes.step import Step
from sculpt.field.coat import GROUND
from sculpt.field.field import Field
from sculpt.field.lattice import ColumnKey, Key, Lattice
from sculpt.geometry.asset import Asset
from sculpt.gpu.shelf import Item
from sculpt.history import codec
from sculpt.history.history import History
from sculpt.history.origin import Stack
from sculpt.history.records import Record
from sculpt.history.samples import MOST_LAYER, checked_column, pack_tile
from sculpt.layers.plan import MapStep

MOST_PATCH_BYTES = 256_000_000
"""Compressed, in one file. Steps farther from the present than fit in this cannot be undone after opening it."""
PACKET_BITS = 20
_LAYERS = 2 * MOST_LAYER + 1


class Table(NamedTuple):
    tokens: dict[int, Any]
    blobs: Callable[[list[int]], Iterable[bytes]]


NOTHING = Table({}, lambda numbers: ())


def column_number(lattice: Lattice, column: ColumnKey) -> int:
    return column[1] * lattice.nx + column[0]


def column_at(lattice: Lattice, number: int) -> ColumnKey:
    return checked_column(lattice, number % lattice.nx, number // lattice.nx)


def chunk_number(lattice: Lattice, key: Key) -> int:
    return column_number(lattice, key[::2]) * _LAYERS + key[1] + MOST_LAYER


def brick_at(number: int) -> Key:
    return number & 0xFFFF, (number >> 32) + GROUND, number >> 16 & 0xFFFF


def _bricks(bricks: dict[Key, bytes]) -> Table:
    return _each({y - GROUND << 32 | z << 16 | x: brick for (x, y, z), brick in bricks.items()}, bytes)


def tile_key(lattice: Lattice, number: int) -> Key:
    return number % lattice.nx, 0, number // lattice.nx


def _each(tokens: dict[int, Any], encode: Callable[[Any], bytes]) -> Table:
    return Table(tokens, lambda numbers: (encode(tokens[number]) for number in numbers))


def _stacks(lattice: Lattice, stacks: dict[ColumnKey, Stack]) -> Table:
    tokens = {column_number(lattice, column): stack for column, stack in stacks.items()}
    return _each(tokens, lambda stack: codec.pack_json({"floor": stack.floor, "chunks": stack.sides}))


def terrain(field: Field) -> dict[str, Table]:
    """As it is beneath its features. The field must be settled."""
    lattice, chunks = field.lattice, field.chunks

    def tiles(numbers: list[int]) -> Iterator[bytes]:
        return map(pack_tile, field.tiles.read([field.beneath.tile(tile_key(lattice, n)) for n in numbers]))

    stacks, blobs = {}, {}
    for (cx, cz), column in chunks.columns.items():
        entries = field.beneath.entries((cx, cz))
        stacks[cx, cz] = Stack.of(column.floor, entries.items())
        for cy, entry in entries.items():
            if isinstance(entry, Item):
                blobs[chunk_number(lattice, (cx, cy, cz))] = chunks.shelf.blob(entry)
                field.gpu.guard.checkpoint()
    return {
        "tiles": Table(dict(enumerate(field.tiles.stamps.ravel().tolist())), tiles),
        "columns": _stacks(lattice, stacks),
        "chunks": _each(blobs, bytes),
        "paint": _bricks(field.coat.bricks),
    }


def assets(about: dict[str, Any], steps: Iterable[Step | MapStep]) -> Table:
    used = *codec.assets_in([about]), *codec.assets_of(steps)
    return _each({asset.key: asset for asset in used}, Asset.to_bytes)


def past(history: History) -> dict[str, Table]:
    """The origin, the steps, and the records nearest to the present."""
    lattice, origin = history.field.lattice, history.origin
    records, fresh = _stored_records(history)
    steps = history.steps[: max(history.position, max(records, default=0) + 1 if records else 0)]
    packets: dict[int, Hashable] = {}
    for number, record in records.items():
        packets |= {number << PACKET_BITS | i: record.serial for i in range(len(record.sizes or ()))}

    def patches(numbers: list[int]) -> Iterator[bytes]:
        for step in dict.fromkeys(number >> PACKET_BITS for number in numbers):
            yield from fresh.get(step) or history.store.packets(records[step])

    return {
        "base_tiles": Table(
            dict.fromkeys([column_number(lattice, key[::2]) for key in origin.tiles]),
            lambda numbers: origin.tile_blobs([tile_key(lattice, number) for number in numbers]),
        ),
        "base_columns": _stacks(lattice, origin.columns),
        "base_chunks": _each({chunk_number(lattice, key): blob for key, blob in origin.chunks.items()}, bytes),
        "base_paint": _bricks(origin.paint),
        "steps": _each(dict(enumerate(steps)), lambda step: codec.pack_json(codec.step_to_json(step))),
        "patches": Table(packets, patches),
    }


def _stored_records(history: History) -> tuple[dict[int, Record], dict[int, list[bytes]]]:
    """Those that fit the limit, undo before redo; and any packets that had to be made to find that out."""
    records, fresh, left = {}, {}, MOST_PATCH_BYTES
    for numbers in (range(history.position - 1, history.oldest - 1, -1), range(history.position, len(history.steps))):
        for number in numbers:
            record = history.records[number]
            assert record
            record.wait()
            if record.sizes is None:
                fresh[number] = history.store.packets(record)
                history.field.gpu.guard.checkpoint()
            if (size := sum(record.sizes or ())) > left:
                break
            records[number], left = record, left - size
    return records, fresh
