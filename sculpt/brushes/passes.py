"""The ways in which a brush's shader is run over the field: in place, through a workspace, or by way of arrays."""

import math
from collections.abc import Callable, Iterator
from functools import cached_property, partial, reduce
from itertools import product
from typing import Any

import numpy as np

from sculpt.brushes.base import Brush
from sculpt.brushes.batches import batches
from sculpt.brushes.effort import checked_work
from sculpt.brushes.kernels import SEGMENT, THIS_PASS, brush_kernel
from sculpt.brushes.masks import MASKS, Masked, mask_bindings, mask_overrides
from sculpt.brushes.path import Dab
from sculpt.errors import SculptError
from sculpt.field.chunk_transfer import ChunkTransfer
from sculpt.field.edit import Edit
from sculpt.field.lattice import in_quads, tiles_near
from sculpt.field.survey import CEILING_DATUM, ceilings
from sculpt.field.workspace import PIECE_SAMPLES, TRANSFER, AnyTransfer, Transfer, Workspace, frame
from sculpt.geometry.box import Box
from sculpt.gpu.kernel import Kernel
from sculpt.gpu.layout import Struct, vec3i
from sculpt.gpu.memory import BINDING_BYTES

_FEW_TILES = 16
"""With more, the corners of a round dab's box are worth leaving out."""
_KEEP_FARTHEST = Kernel("brushes/keep_farthest.wgsl", *TRANSFER)
_TURN = Struct("Turn", parity=vec3i)
_KEEP_WHOLE = Kernel("brushes/keep_whole.wgsl", *TRANSFER, _TURN)
_PASTE = Kernel("brushes/paste.wgsl", *TRANSFER)
_MASK = Kernel("brushes/mask.wgsl", *TRANSFER, MASKS)


class Passes:
    """One stroke's brush, bound to its edit."""

    def __init__(self, edit: Edit, brush: Brush, on_ground: bool) -> None:
        """`on_ground` says that its points were given as (x, z)."""
        self.edit, self._brush, self.on_ground = edit, brush, on_ground
        self._field = edit.field
        self._gpu, self._lattice = edit.field.gpu, edit.field.lattice
        self.cell_size = self._lattice.cell_size
        self._radius = brush.radius / self.cell_size
        self._reach = brush.reach(self.cell_size)
        self._overrides = mask_overrides(brush) if isinstance(brush, Masked) else {}
        self._kernel = partial(brush_kernel, brush.shader, brush.sign, brush.layout, **self._overrides)
        self._settings = brush.packed
        self.changed: Box | None = None
        self.kept: dict[object, Any] = {}
        """Whatever the brush has prepared for the rest of this stroke."""

    def lift(self, dabs: list[Dab], accumulate: bool) -> None:
        """Pointwise, on heights."""
        self.edit.begin_heights()
        kernel = self._kernel(ACCUMULATE=accumulate, IS_VOLUME=False)
        for box, batch in self._batches(dabs):
            for piece in box.pieces(PIECE_SAMPLES):
                parts = self._lattice.tile_parts(in_quads(piece))
                if has_gaps := len(parts) > _FEW_TILES:
                    parts = tiles_near(parts, reduce(Box.union, [dab.core for dab in batch]), self._reach)
                if not parts:
                    continue
                target = self.edit.write_tiles(parts, piece, has_gaps)
                start = None if accumulate and not self._brush.reads_start else Transfer(parts, self.edit.patch.tile)
                self._pointwise(piece, batch, target, start, kernel, **self._masks(piece))

    def sweep(self, dabs: list[Dab], accumulate: bool, kernel: Kernel | None = None, **bindings: Any) -> None:
        """Pointwise, on volumes. Adding cannot change solid rock, nor carving open air."""
        kernel = kernel or self._kernel(ACCUMULATE=accumulate, IS_VOLUME=True)
        chunks, adds = self._field.chunks, self._brush.sign > 0
        unchanged = chunks.solid if adds else chunks.air
        dabs = [dab for dab in dabs if self.edit.promote(dab.box, keeps_air=not adds, keeps_solid=adds)]
        for box, batch in self._batches(dabs) if dabs else ():
            core = reduce(Box.union, [dab.core for dab in batch])
            for piece in box.pieces(PIECE_SAMPLES):
                parts = self._lattice.chunk_parts(in_quads(piece), chunks.columns)
                if parts := [part for part in parts if chunks.entry(part.key) != unchanged]:
                    target = self.edit.write_chunks(parts, piece, core, self._reach)
                    start = None if accumulate else self.edit.patch.transfer(parts)
                    self._pointwise(piece, batch, target, start, kernel, **bindings)

    def _batches(self, dabs: list[Dab]) -> Iterator[tuple[Box, list[Dab]]]:
        """A batch's patch covers its whole box, which can reach far past its dabs, and must not hold a feature."""
        for box, batch in batches(dabs):
            self._field.beneath.lift_near(box, may_promote=self._brush.is_volume)
            yield box, batch

    def heights(self, box: Box) -> np.ndarray:
        """As [row, col], with the stroke's changes so far."""
        self.edit.begin_heights()
        return self._read(box, self._field.tiles.gather)

    def weights(self, dab: Dab) -> np.ndarray:
        """Over the dab's box, from a shader that writes them a quad at a time."""

        def weigh(piece: Box) -> Workspace:
            work, bindings = Workspace(self._gpu, self._lattice, piece), self._uniforms([dab]) | self._masks(piece)
            return work.run(self._kernel(), work.box.samples // 4, brush=self._settings, **bindings)

        return self._read(dab.box, weigh)

    def slabs(self, box: Box) -> tuple[np.ndarray, np.ndarray] | None:
        """The top and the underside of each line's topmost rock as the stroke found it, in cells. None if no volume."""
        field, patch = self._field, self.edit.patch
        if not any(column in field.chunks.columns for column in self._lattice.columns_in(box)):
            return None
        tops = self._read(box, lambda piece: field.tiles.gather(piece, locate=patch.tile))
        undersides = self._read(box, lambda piece: ceilings(field, piece, patch.chunk))
        return tops / self.cell_size, undersides + CEILING_DATUM

    def paste(self, heights: np.ndarray, box: Box) -> None:
        """Sets the heights in a box, from an array that starts at its corner. NaN leaves one as it is."""
        self.edit.begin_heights()
        for piece in box.pieces(PIECE_SAMPLES):
            work = Workspace(self._gpu, self._lattice, piece)
            rows = heights[piece.within(box)]
            padding = (0, 0), (piece.x0 - work.box.x0, work.box.x1 - piece.x1)
            offered = self._gpu.upload("other", np.pad(rows.astype(np.float32), padding, constant_values=np.nan))
            target = self.edit.write_tiles(self._lattice.tile_parts(work.box), piece)
            self._store(work.gather(target, _PASTE, offered=offered), None, target, piece)

    def blur(self, dab: Dab, half_width: int, accumulate: bool) -> None:
        """Along rows and then along columns, on heights."""
        field = self._field
        box = self._fitting(dab.box.grow(half_width).clip(self._lattice.ground))
        self.edit.begin_heights()
        heights = field.tiles.gather(box, "start", None if accumulate else self.edit.patch.tile)
        nx, _, nz = heights.box.size
        shared = {"heights": heights.buffer, "brush": self._settings, **self._uniforms([dab], half_width)}
        roofs = ceilings(field, box, self.edit.patch.chunk)
        if roofs:  # There the square cannot slide, and each mean is summed afresh.
            checked_work(self._brush, 2 * half_width * box.samples, "radius over caves")
        tops = field.tiles.gather(box, "tops", self.edit.patch.tile) if roofs else heights
        shared |= {"tops": tops.buffer, "ceilings": (roofs or heights).buffer, **self._masks(box)}
        kernel = partial(self._kernel, LAYERED=roofs is not None)
        across = heights.twin("work")
        across.run(kernel(LAST=False), nz * -(-nx // SEGMENT), source=heights.buffer, **shared)
        result = heights.twin("other")
        result.run(kernel(LAST=True), nx * -(-nz // SEGMENT), source=across.buffer, **shared)
        target = self.edit.write_tiles(self._lattice.tile_parts(in_quads(dab.box)), dab.box)
        self._store(result, None if accumulate else heights, target, dab.box)

    def stencil(self, dab: Dab, settings: bytes, steps: int, accumulate: bool, keeps_whole: bool = False) -> None:
        """Repeated steps that each read six neighbours from a copy, on volumes.

        With `keeps_whole` they cut off no rock and seal off no air.
        """
        chunks = self._field.chunks
        box = self._fitting(dab.box.grow(1, 1).clip(self._lattice.space))
        if not self.edit.promote(dab.box, keeps_air=True, keeps_solid=True):
            return
        entry = chunks.entry if accumulate else self.edit.patch.entry
        parts = self._lattice.chunk_parts(in_quads(box), chunks.columns)
        if {entry(part.key) for part in parts} in ({chunks.air}, {chunks.solid}):
            return
        target = self.edit.write_chunks(
            self._lattice.chunk_parts(in_quads(dab.box), chunks.columns), dab.box, dab.core, self._reach
        )
        source = ChunkTransfer(chunks, parts) if accumulate else self.edit.patch.transfer(parts)
        result = Workspace(self._gpu, self._lattice, box).gather(source)
        spare = result.twin("other")
        kernel, uniforms = self._kernel(), self._uniforms([dab])
        for _ in range(steps):
            spare.run(kernel, spare.box.samples // 4, source=result.buffer, brush=settings, **uniforms)
            if keeps_whole:
                threads = math.prod((side + 1) // 2 for side in result.box.size)
                for parity in product((0, 1), repeat=3):
                    result.run(_KEEP_WHOLE, threads, turn=_TURN.pack(*parity), offered=spare.buffer)
            else:
                result, spare = spare, result
            self._gpu.guard.checkpoint()
        self._store(result, None if accumulate else spare.gather(source), target, dab.box)

    @cached_property
    def stroke_masks(self) -> dict[str, Any]:
        """The brush's `mask_bindings`, made once."""
        assert isinstance(self._brush, Masked)
        bindings = mask_bindings(self._gpu, self._brush, self.cell_size)
        return {**bindings, "allowed": bindings["image"]}  # Something must be bound where there is no mask.

    def _masks(self, box: Box) -> dict[str, Any]:
        """The bindings of `lib/ground_mask.wgsl` and `lib/image.wgsl`, for a workspace of that box."""
        bindings = self.stroke_masks
        if "HAS_MASK" not in self._overrides:
            return bindings
        area = in_quads(box)
        found = self._field.tiles.gather(area.grow(1).clip(self._lattice.ground), "found", self.edit.patch.tile)
        bindings = {**bindings, "allowed": self._gpu.memory.scratch("allowed", 4 * area.samples)}
        place = frame(self._lattice, area)
        self._gpu.run(_MASK, area.samples, frame=found.frame, area=place, heights=found.buffer, **bindings)
        return bindings

    def _read(self, box: Box, fill: Callable[[Box], Workspace | None]) -> np.ndarray:
        """Zero in the pieces that `fill` has nothing for."""
        result = np.zeros(box.size[::-2], np.float32)
        for piece in box.pieces(PIECE_SAMPLES):
            if work := fill(piece):
                result[piece.within(box)] = work.read(piece)
            self._gpu.guard.checkpoint()
        return result

    def _pointwise(
        self, box: Box, dabs: list[Dab], target: AnyTransfer, start: AnyTransfer | None, kernel: Kernel, **more: Any
    ) -> None:
        work = Workspace(self._gpu, self._lattice, box)
        original = work.twin("start").gather(start).buffer if start else self._gpu.memory.scratch("start", 0)
        work.rewrite(
            target,
            kernel,
            start=original,
            brush=self._settings,
            brushes=self._settings * len(dabs),
            **self._uniforms(dabs),
            **more,
        )
        self._done(box)

    def _store(self, result: Workspace, start: Workspace | None, target: AnyTransfer, box: Box) -> None:
        """With `start`, keeps what is stored wherever the stroke has already moved it farther from there."""
        if start:
            result = result.twin("merged").gather(target, _KEEP_FARTHEST, start=start.buffer, offered=result.buffer)
        result.scatter(target)
        self._done(box)

    def _done(self, box: Box) -> None:
        self.changed = box.union(self.changed)
        self._gpu.guard.checkpoint()

    def _uniforms(self, dabs: list[Dab], half_width: int = 0) -> dict[str, bytes]:
        packed = b"".join([dab.packed for dab in dabs])
        return {"dabs": packed, "this_pass": THIS_PASS.pack(len(dabs), self._radius, self._reach, half_width)}

    def _fitting(self, box: Box) -> Box:
        if in_quads(box).samples * 4 > BINDING_BYTES:
            raise SculptError(
                f"a {type(self._brush).__name__} dab of radius {self._brush.radius:g} m covers {box.samples:,} "
                f"samples, and the limit is {BINDING_BYTES // 4:,}; use a smaller radius"
            )
        return box
