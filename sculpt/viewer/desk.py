"""The world in hand and its files."""

import os
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from sculpt import WORLD_SUFFIX, SculptError, World
from sculpt.viewer.runner import Runner
from sculpt.viewer.untitled import Untitled, state_folder

NEW: dict[str, Any] = {"kind": "mountains", "shape": (513, 513), "cell_size": 2.0, "seed": 6, "erosion": 0.5}
_MOST_RECENT = 8
_MOST_LIVING = 2049
"""A larger new world starts with its map turned off, and so its trees."""


def new_world(**settings: Any) -> World:
    """As the viewer starts one. `settings` are those of `World.generate`."""
    world = World.generate(**NEW | settings)
    is_living = max(world.shape) <= _MOST_LIVING
    world.look = replace(world.look, water=is_living, biomes=is_living, scatter=is_living, sun_azimuth=138)
    if is_living:
        world.map.refresh("biome")
        # That is all of the usual world, whose first picture is then whole.
        world.instances(np.array([0, 0, 512, 512]) * min(world.cell_size, 2))
    return world


class Preview(NamedTuple):
    file: Path
    options: dict[str, Any]
    picture: np.ndarray
    facts: str


class Desk:
    def __init__(self, world: World | None = None) -> None:
        """A script's `world` stays the script's: it is neither closed nor moved."""
        self.world, self._lent = world, world
        self.file = world.path if world else None
        self.name = self.file.name if self.file else "untitled"
        self.base = "world.replay([])"
        """A Python expression for the world before its history."""
        self.runner = Runner()
        self.last_tried: Path | None = None
        """The file that could not be opened."""
        self.previewed: Preview | None = None
        self._untitled: Untitled | None = None
        self._saved_look = world.look if world else None
        self.offers_recovery = world is None

    @property
    def has_unsaved_work(self) -> bool:
        if not self.world or self.world is self._lent:
            return False
        if self.world.look != self._saved_look:
            return True
        return not self.world.is_saved or (self.file is None and bool(self.world.history))

    def way_back(self) -> str:
        """How to get the work back if the viewer ends now, without `close`."""
        world = self.world
        if not world:
            return "start sculpt again"
        if world.journal and self.file:
            return f"every finished stroke is kept, so open {str(self.file)!r} again to get them back"
        if world.journal:
            return "every finished stroke is kept, so start sculpt again and it will offer to recover them"
        if world is self._lent:
            return "make the world again, and its replay(old.history) does the old one's finished strokes on it"
        return "there was no journal, so the strokes since the last save are gone; start sculpt again"

    def before_edit(self) -> None:
        self.runner.drop_news()
        if self._untitled:
            self._untitled.touch()

    def new(self, **settings: Any) -> None:
        self._take(new_world(**settings), "untitled", f"World.generate({_arguments(NEW | settings)})")

    def open(self, file: Path, **options: Any) -> None:
        """A world, or a heightmap with the options of `from_file`."""
        file = self.last_tried = file.absolute()
        if file.suffix.lower() == WORLD_SUFFIX:
            self._take(World.open(file), file.name, f"World.open({str(file)!r}, recover=False).replay([])")
        else:
            self._take(
                World.from_file(file, **options), file.name, f"World.from_file({_arguments(options, str(file))})"
            )
        self.last_tried = None
        if file.parent != state_folder():
            self._remember(file)

    def preview(self, file: Path, **options: Any) -> None:
        with World.from_file(file, **options) as world:
            self.runner.messages = []  # Its notes go under the picture.
            (rows, cols), cell, heights = world.shape, world.cell_size, world.heights()
            facts = f"{cols} x {rows} samples, {cell:g} m apart, from {heights.min():g} to {heights.max():g} m high"
            self.previewed = Preview(file, options, world.render(size=(448, 252)), "\n".join([facts, *world.notes]))

    def save(self, file: Path, overwrite: bool = False) -> None:
        assert self.world
        self.world.save(file, overwrite=overwrite)
        self.file, self.name = self.world.path, file.name
        self._saved_look = self.world.look
        self._drop_untitled()
        self._remember(file.absolute())
        if self.world is not self._lent:
            self._protect(self.world)

    def export(self, path: Path, preset: str | None, **options: Any) -> None:
        def follow(share: float) -> None:
            self.runner.progress = share
            if self.runner.is_stopping and share < 1:
                raise SculptError("the export was stopped, and nothing was written")

        assert self.world
        exported = self.world.export(path, preset, follow, **options)
        count = len(exported.files)
        self.runner.tell("\n".join([f"Wrote {path.absolute()}" + f" ({count} files)" * (count > 1), *exported.notes]))

    def close(self) -> None:
        """Unsaved work is given up."""
        if self.world and self.world is not self._lent:
            self.world.journal = False
            self.world.close()
        self.world = None
        self._drop_untitled()

    def recent(self) -> list[Path]:
        with suppress(OSError):
            return [Path(os.fsdecode(name)) for name in (state_folder() / "recent").read_bytes().split(b"\0") if name]
        return []

    def _take(self, world: World, name: str, base: str) -> None:
        orphan = Untitled(world.path) if world.path and world.path.parent == state_folder().resolve() else None
        self.close()
        self.world, self.base, self._saved_look = world, (orphan and orphan.base) or base, world.look
        self.file, self.name = (None, "untitled") if orphan else (world.path, name)
        if not self.file:
            self._untitled = Untitled.new(self.base, is_touched=bool(orphan))
        if self._protect(world) and orphan:
            orphan.discard()

    def _protect(self, world: World) -> bool:
        try:
            if self._untitled:
                world.save(self._untitled.file)
            world.journal = True
        except SculptError as error:
            self.runner.tell(f"strokes will not be recovered after a crash: {error}", is_error=True)
        return world.journal

    def _drop_untitled(self) -> None:
        if self._untitled:
            self._untitled.discard()
            self._untitled = None

    def _remember(self, file: Path) -> None:
        files = [file, *(other for other in self.recent() if other != file)][:_MOST_RECENT]
        with suppress(OSError):
            state_folder().mkdir(parents=True, exist_ok=True)
            (state_folder() / "recent").write_bytes(b"\0".join(map(os.fsencode, files)))


def _arguments(named: dict[str, Any], *first: object) -> str:
    return ", ".join([*map(repr, first), *(f"{name}={value!r}" for name, value in named.items())])
