"""Damaged world files. Most keep their checksums right, as if a faulty program had written them."""

import json
import sqlite3
from contextlib import closing, suppress

import numpy as np
import zstandard

import sculpt
from sculpt import SculptError, World
from sculpt.history import codec, database
from tests.meshes import unpaired_edges
from tests.stress.damage import pick, spoil_bytes, spoil_json
from tests.worlds import octahedron

TABLES = [*database.TABLES, *["world"] * 8, *["steps"] * 4, *["patches"] * 6, "assets", "paint"]


def sample_world(file):
    """Small, with rows in every table and every kind of record."""
    world, rng = World.generate((14, 80), relief=8, kind="hills"), np.random.default_rng(0)
    world.apply(sculpt.Raise(999, 20), (40, 7))
    world.apply(sculpt.Carve(3), (9, 7)), world.apply(sculpt.Paint(3), (70, 7))
    world.save(file, history=False)
    world = World.open(file)
    corners = np.concatenate([octahedron(), octahedron(), np.full((8, 3, 3), 0.5)], axis=2)
    model = sculpt.Asset(np.concatenate([np.insert(corners, 9, level, axis=2) for level in range(3)]))
    world.look = sculpt.Look(water=True, biomes=True, scatter=True, snow_line=2)
    world.set_material("sand", (1, 1, 0), rng.integers(0, 255, (4, 4, 3), np.uint8))
    world.scatter = sculpt.Scatter(r_min=2, kinds=[sculpt.Kind("own", model, "meadow"), sculpt.Kind("rock", "rock")])
    world.map.set(wind=90, biomes=[sculpt.Biome("wood", trees=0.5), sculpt.Biome("lake", under_water=True)])
    line = [(50, 3), (75, 10)]
    features = sculpt.Road(line, 2, 2), sculpt.River(line, 2, 1), sculpt.Fault(line, 1, 4), sculpt.Spring((30, 5))
    world.map.apply(sculpt.MapStep(dict(enumerate(features, 1))))
    world.apply(sculpt.Stamp(4, rng.random((4, 4)), 1), (60, 7))
    world.apply(sculpt.Paint(3, "sand"), world.drape((9, 7)))
    world.apply(sculpt.PaintBiome(5, 1), (30, 7)), world.apply(sculpt.PaintDensity(5), (40, 7))
    world.apply(sculpt.Add(2, shape=octahedron()), [(20, 7), (22, 7)])
    world.apply(sculpt.Add(2), (72, 30, 7))
    world.undo()
    world.save(file)


def spoil_frame(rng, blob):
    """Returns a new one, and what was done."""
    if rng.random() < 0.1:
        return spoil_bytes(rng, blob), "frame"
    data = zstandard.decompress(blob)
    is_json = data.startswith(b'{"') and rng.random() < 0.95
    data, what = spoil_json(rng, data) if is_json else (spoil_bytes(rng, data), "bytes")
    return zstandard.compress(data, 1), what


def spoil_packet(rng, packet):
    end = 4 + int.from_bytes(packet[:4], "little")
    text, body = packet[4:end], packet[end:]
    index = json.loads(text)
    ends = np.cumsum([record[-1] for record in index["records"]])
    number = rng.integers(len(ends))
    record, stop = index["records"][number], ends[number]
    if rng.random() < 0.5 and (length := record[-1]):
        blob, what = spoil_frame(rng, body[stop - length : stop])
        body, record[-1] = body[: stop - length] + blob + body[stop:], len(blob)
        text, what = json.dumps(index).encode(), f"{record[0]} {what}"
    else:
        text, what = spoil_json(rng, text)
    return len(text).to_bytes(4, "little") + text + body, what


def rekeyed(connection, old, blob):
    """Gives a changed asset the key that it now has, wherever it is named."""
    with suppress(codec.Damaged):
        with codec.parsing("it"):
            new = sculpt.Asset.from_bytes(blob).key
        connection.execute("DELETE FROM assets WHERE id = ?", (old,))
        for table in ("world", "steps"):
            for number, _, data in list(database.rows(connection, table)):
                text = zstandard.decompress(data).replace(b"%d" % old, b"%d" % new)
                database.write_row(connection, table, number, zstandard.compress(text))
        return new
    return old


class WorldCases:
    def __init__(self, folder):
        self.file = folder / "a.sculpt"
        sample_world(self.file)
        self.whole = self.file.read_bytes()
        self.use("world steps", True)

    def spoiled(self, rng):
        if rng.random() < 0.08:
            self.file.write_bytes(spoil_bytes(rng, self.whole))
            return "the file's bytes", lambda: self.use("", True)
        self.file.write_bytes(self.whole)
        with closing(sqlite3.connect(self.file)) as connection, connection:
            connection.execute("PRAGMA synchronous = OFF")
            rows = list(database.rows(connection, table := pick(rng, TABLES)))
            (number, _, blob), choice = pick(rng, rows), rng.random()
            if choice < 0.1 and table != "world":
                connection.execute(f"DELETE FROM {table} WHERE id = ?", (number,))
                number += pick(rng, [-1, 1, 4097, 1 << 20, 1 << 32, -(1 << 40)])
                what = "moved here" if choice < 0.07 else ""
            else:
                blob, what = (spoil_packet if table == "patches" else spoil_frame)(rng, blob)
            if table == "assets" and what == "bytes" and rng.random() < 0.8:
                number = rekeyed(connection, number, blob)
            if what:
                database.write_row(connection, table, number, blob)
            if table != "world":
                total = sum(row[1] for name in database.TABLES[1:] for row in database.rows(connection, name))
                about = json.loads(zstandard.decompress(next(database.rows(connection, "world"))[2]))
                text = json.dumps(about | {"total": total % 2**63}).encode()
                database.write_row(connection, "world", 0, zstandard.compress(text))
        # Samples that are each in range, but contradict their neighbours or the cell size, open with cracks.
        may_crack = table in ("tiles", "columns", "chunks", "patches") or "cell_size" in what
        return f"{table} {number}: {what or 'removed'}", lambda: self.use(table, not may_crack)

    def use(self, table, must_close):
        """Whatever reads that table is tried."""
        with World.open(self.file) as world:
            self.check(world, must_close)
            if "world" in table or table.endswith(("paint", "assets")):
                with suppress(SculptError):
                    world.instances((0, 0, 80, 14)), world.render(size=(16, 16))
            if "steps" in table or "base" in table:
                with suppress(SculptError), world.replay() as again:
                    again.mesh()
            for move in (world.redo, world.undo):
                with suppress(SculptError):
                    while move():
                        pass
            self.check(world, must_close)

    def check(self, world, must_close):
        """What has opened must save, and open again, even if it has a feature that is refused when it is carved."""
        try:
            world.save(self.file)
            World.open(self.file).close()
        except SculptError as error:
            raise AssertionError(f"it opened, and then: {error}") from error
        mesh = world.mesh(closed=must_close)
        assert np.isfinite(mesh.vertices).all() and not (must_close and len(unpaired_edges(mesh)))
