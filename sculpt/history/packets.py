"""Revisions as packets, the same on the spill disk and in a world file. See docs/world-file.md."""

import json
import struct
from collections.abc import Iterator
from itertools import chain
from typing import Any

import numpy as np
import zstandard

from sculpt import checks
from sculpt.field.field import Field
from sculpt.field.lattice import CELLS, STORED, Key, Part, box_of
from sculpt.field.revision import Revision
from sculpt.field.sparse import Sparse
from sculpt.history.codec import check_size, compress, pack_json, parsing, unpack_json
from sculpt.history.samples import (
    check_chunk,
    check_distances,
    checked_brick,
    checked_column,
    checked_layer,
    entry_of,
    pack_tile,
    side_of,
    unpack_tiles,
)
from sculpt.layers.plan import MapStep

_PACKET_BYTES = 4 << 20
_LENGTH = struct.Struct("<I")


def pack(revision: Revision) -> Iterator[bytes]:
    """A downloaded revision, as packets of a few megabytes."""
    tiles = ((key, samples) for key, samples in revision.tiles.items() if isinstance(samples, np.ndarray))
    parts = ((part, kept.samples()) for part, kept in revision.parts if isinstance(kept, Sparse))
    records: Iterator[tuple[list[Any], bytes]] = chain(
        ((["column", *column, floor], b"") for column, floor in revision.columns.items()),
        ((["tile", cx, cz], pack_tile(samples)) for (cx, _, cz), samples in tiles),
        ((["part", *part.key, *part[2:]], compress(samples)) for part, samples in parts),
        ((["chunk", *key, side_of(entry)], getattr(entry, "blob", b"")) for key, entry in revision.chunks.items()),
        ((["paint", *key], brick) for key, brick in revision.paint.items()),
        [(["plan"], pack_json(revision.plan, holds_assets=True))] if revision.plan else (),
    )
    heads: list[list[Any]] = []
    blobs: list[bytes] = []
    size = 0
    for head, blob in records:
        if size > _PACKET_BYTES:
            yield _packet(revision.reach, heads, blobs)
            heads, blobs, size = [], [], 0
        heads.append([*head, len(blob)])
        blobs.append(blob)
        size += len(blob) + 2048  # So that what compresses well makes no huge packet either.
    yield _packet(revision.reach, heads, blobs)


def _packet(reach: float, heads: list[list[Any]], blobs: list[bytes]) -> bytes:
    index = json.dumps({"reach": reach, "records": heads}, separators=(",", ":")).encode()
    return b"".join([_LENGTH.pack(len(index)), index, *blobs])


def unpack(field: Field, packet: bytes) -> Iterator[Revision]:
    """In pieces that each take little memory. They must be for the field as it is now."""
    at = _LENGTH.size
    with parsing("a stored undo step"):
        index = json.loads(packet[at : (at := at + _LENGTH.unpack_from(packet)[0])])
        reach, records = checks.number("reach", index["reach"]), list(index["records"])
    piece = Revision(reach)
    tiles: dict[Key, bytes] = {}
    for record in records:
        with parsing("a stored undo step"):
            kind, *values, length = record
            _add(field, piece, tiles, kind, values, packet[at : (at := at + length)])
        if piece.parts:
            yield piece
            piece = Revision(reach)
    with parsing("a stored undo step"):
        piece.tiles.update(zip(tiles, unpack_tiles(list(tiles.values())), strict=True))
    yield piece


def _add(field: Field, piece: Revision, tiles: dict[Key, bytes], kind: str, values: list[Any], blob: bytes) -> None:
    if kind == "plan":
        piece.plan |= dict(MapStep(unpack_json(blob, {})).changes)
        return
    if kind == "paint":
        brick = checked_brick(field.lattice, values, blob)
        piece.paint[brick] = blob
        return
    if kind in ("column", "tile"):
        cx, cz = checked_column(field.lattice, *values[:2])
        if kind == "tile":
            tiles[cx, 0, cz] = blob
        else:
            piece.columns[cx, cz] = None if values[2] is None else checked_layer(values[2])
        return
    cx, cz = checked_column(field.lattice, values[0], values[2])
    key: Key = (cx, checked_layer(values[1]), cz)
    if kind == "chunk":
        piece.chunks[key] = entry_of(field, values[3], blob)
        if values[3] == "samples":
            check_chunk(field.lattice, key, blob)
        return
    x, y, z, nx, ny, nz = (checks.integer("a part's place", value, 0, STORED) for value in values[3:])
    if kind != "part" or (x | nx) % 4 or max(x + nx, y + ny, z + nz) > STORED or (cx, cz) not in field.chunks.columns:
        raise ValueError(f"there is no {kind} at {values}")
    part, nbytes = Part(key, key[1] * CELLS - 1, x, y, z, nx, ny, nz), 4 * nx * ny * nz
    samples = np.frombuffer(zstandard.decompress(check_size(blob, max(nbytes, 1), nbytes)), np.float32)
    check_distances(field.lattice, box_of(part), samples.reshape(ny, nz, nx))
    piece.parts.append((part, Sparse(samples)))
