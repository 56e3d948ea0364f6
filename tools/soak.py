"""Edits one world for a long time, and checks it as it goes: python tools/soak.py [--edits 20000] [--seed 0]

Undo, redo and reopening must give the same bits, meshes must be closed, and memory must stay flat.
"""

import argparse
import gc
import shutil
import tempfile
import time
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import psutil
import trimesh

import sculpt
from sculpt import Camera, World

SHAPE = (100, 180)
CAVES = 110
"""Volume brushes stay west of this, so that the world keeps both kinds of column and the seam between them."""
SIZE = (96, 64)
MOST_FEATURES = 4
SLACK = {"host": 32e6, "device": 16e6}
"""Bytes by which the later rounds may pass the earlier ones. Pools grow in steps, and the history keeps every step."""


class Soak:
    def __init__(self, file: Path, seed: int) -> None:
        self.file, self.rng, self.counts = file, np.random.default_rng(seed), Counter[str]()
        # A world that was read from a file has more state to get wrong than a new one.
        with World.generate(SHAPE, seed, relief=24, kind="hills") as world:
            world.look = replace(world.look, water=True, biomes=True, scatter=True)
            world.save(file)
        self.world = World.open(file)
        self.world.journal, self.world.undo_budget, self.world.map.cache_budget = True, 8e6, 2e6

    def place(self, east: float = SHAPE[1]) -> np.ndarray:
        return self.rng.uniform(0, (east, SHAPE[0] - 1))

    def brush(self) -> sculpt.Brush:
        rng = self.rng
        wide, narrow, seed = rng.uniform(3, 12), rng.uniform(1.5, 5), int(rng.integers(99))
        brushes = [
            sculpt.Raise(wide, 0.5),
            sculpt.Lower(wide, 0.5),
            sculpt.Smooth(wide, 0.5),
            sculpt.Flatten(wide, 0.3),
            sculpt.Noise(wide, 0.4, 5, seed),
            sculpt.Terrace(wide, 3),
            sculpt.Stamp(wide, np.outer(*[np.hanning(9)] * 2), 0.5),
            sculpt.Add(narrow, rng.choice([0, 2])),
            sculpt.Carve(narrow, rng.choice([0, 2])),
            sculpt.Inflate(narrow, 0.4),
            sculpt.Deflate(narrow, 0.4),
            sculpt.SmoothVolume(narrow, 0.5),
            sculpt.FlattenVolume(narrow, 0.3),
            sculpt.NoiseVolume(narrow, 0.3, 4, seed),
            sculpt.Paint(wide, str(rng.choice(sculpt.MATERIALS)), erase=rng.random() < 0.2),
            sculpt.PaintBiome(wide, int(rng.integers(1, 12)), erase=rng.random() < 0.5),
            sculpt.PaintDensity(wide, rng.random()),
        ]
        return brushes[rng.integers(len(brushes))]

    def stroke(self, is_kept: bool = True) -> None:
        world, brush = self.world, self.brush()
        path = self.place(CAVES if brush.is_volume else SHAPE[1]) + self.rng.uniform(
            -2, 2, (self.rng.integers(1, 3), 2)
        )
        if brush.is_volume and self.rng.random() < 0.7:  # At fixed heights, or the ground would wander without end.
            path = np.insert(path, 1, self.rng.uniform(0, 24), axis=1)
        if is_kept:
            world.apply(brush, path)
            return
        with world.stroke(brush) as stroke:
            stroke.to(path)
            world.remesh()
            stroke.cancel()

    def change_map(self) -> None:
        world, rng = self.world, self.rng
        features, start = list(world.map.features), self.place()
        points, choice = [start, np.clip(start + rng.uniform(-30, 30, 2), 0, np.array(SHAPE[::-1]) - 1)], rng.random()
        if choice < 0.2:
            world.map.set(wind=rng.uniform(0, 360), humidity=rng.uniform(0.4, 0.8))
        elif choice < 0.3:
            world.scatter = sculpt.Scatter(seed=int(rng.integers(99)), cover=rng.random())
        elif len(features) < MOST_FEATURES:
            kinds = (
                sculpt.Road(points, 4, 3),
                sculpt.River(points, 3, 1),
                sculpt.Fault(points, 2, 9),
                sculpt.Spring(start),
            )
            world.map.add(kinds[rng.integers(len(kinds))])
        elif isinstance(world.map.features[number := int(rng.choice(features))], sculpt.Spring) or choice < 0.6:
            world.map.remove(number)
        else:
            world.map.update(number, points=points)

    def edit(self) -> None:
        name = "map edits" if self.rng.random() < 0.04 else "strokes"
        self.change_map() if name == "map edits" else self.stroke()
        self.counts[name] += 1

    @property
    def edits(self) -> int:
        return self.counts["map edits"] + self.counts["strokes"]

    def undo_and_redo(self) -> None:
        world = self.world
        before, start = world.digest(), len(world.history)
        for _ in range(self.rng.integers(1, 6)):
            self.edit()
        after, steps = world.digest(), len(world.history) - start
        self.stroke(is_kept=False)
        assert all(world.undo() for _ in range(steps)) and world.digest() == before, "undo changed the terrain"
        self.counts["undos"] += steps
        if self.rng.random() < 0.7:
            assert all(world.redo() for _ in range(steps)) and world.digest() == after, "redo changed the terrain"
            self.counts["redos"] += steps

    def camera(self) -> Camera:
        eye = np.insert(self.place(), 1, 30 + 2 ** self.rng.uniform(2, 10))
        return Camera(eye, np.insert(self.place(), 1, 0))

    def play(self, edits: int) -> None:
        """Until there have been that many in all."""
        world = self.world
        chances = {
            "checked undos": (0.015, self.undo_and_redo),
            "camera moves": (0.05, lambda: world.remesh(self.camera(), SIZE)),
            "pictures": (0.003, lambda: world.render(camera=self.camera(), size=SIZE)),
            "map refreshes": (0.006, world.map.refresh),
            "scatter refreshes": (0.006, world.instances),
            "saves": (0.01, lambda: world.save(self.file)),
        }
        while self.edits < edits:
            self.edit()
            for name, (chance, action) in chances.items():
                if self.rng.random() < chance or not self.counts[name]:
                    action()
                    self.counts[name] += 1

    def memory(self) -> dict[str, int]:
        gc.collect()
        return {"host": psutil.Process().memory_info().rss, "device": self.world.stats().device_bytes}


def facts(world: World, camera: Camera) -> dict[str, object]:
    """What must be the same in the world's file, which has no caches that could be stale."""
    found: dict[str, object] = {"terrain": world.digest(), "history": hash(tuple(world.history))}
    for name, lod in (("mesh", 0), ("camera's mesh", camera)):
        mesh = world.mesh(lod, closed=True, size=SIZE)
        assert trimesh.Trimesh(mesh.vertices, mesh.triangles, process=False).is_volume, f"the {name} is open"
        found[name] = hash(mesh.vertices.tobytes())
    found |= {"map": hash(world.map.layer("biome").tobytes()), "scatter": hash(world.instances().position.tobytes())}
    steps = range(min(len(world.history) // 3, 40))  # Far enough back to reach those that have left memory.
    assert all(world.undo() for _ in steps)
    found["undone terrain"] = world.digest()
    assert all(world.redo() for _ in steps) and world.digest() == found["terrain"], "redo changed the terrain"
    return found


def soak(edits: int, seed: int, rounds: int) -> Counter[str]:
    """Fails an assertion at the first fault. Returns how often each thing was done."""
    with tempfile.TemporaryDirectory() as folder:
        run, used, copies = Soak(Path(folder, "soak.sculpt"), seed), [], []
        with run.world as world:
            for number in range(1, rounds + 1):
                run.play(edits * number // rounds)
                world.save(run.file)
                expected = facts(world, camera := run.camera())
                if number in (1, rounds // 2, rounds):
                    copies.append((shutil.copy(run.file, run.file.with_stem(str(number))), camera, expected))
                used.append(run.memory() | {"file": run.file.stat().st_size})
                sizes = ", ".join(f"{name} {nbytes / 1e6:.0f} MB" for name, nbytes in used[-1].items())
                print(f"{run.edits:6} edits, {time.process_time():.0f} s of CPU: {sizes}", flush=True)
        # Only now, since a driver keeps the memory that a second world took, and that would look like a leak.
        for file, camera, expected in copies:
            with World.open(file) as again:
                wrong = [name for name, value in facts(again, camera).items() if value != expected[name]]
                assert not wrong, f"after round {file.stem}, the file has another {' and '.join(wrong)}"
    for name, slack in SLACK.items():
        early, late = (max(each[name] for each in half) for half in (used[: rounds // 2], used[rounds // 2 :]))
        assert late < early + slack, f"{name} memory grew by {(late - early) / 1e6:.0f} MB"
    return run.counts


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--edits", type=int, default=20_000, help="pools take about 10,000 to reach their full size")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--rounds", type=int, default=10, help="how often meshes and memory are checked")
    print(", ".join(f"{count:,} {name}" for name, count in soak(**vars(parser.parse_args())).items()))
