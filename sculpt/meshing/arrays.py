"""Marching cubes on a caller's own array, a slab at a time so that any size fits."""

import math

import numpy as np

from sculpt import checks
from sculpt.checks import LATTICE_LIMIT
from sculpt.errors import SculptError
from sculpt.field.lattice import LATTICE, WORD_STEP
from sculpt.geometry.triangles import Triangles
from sculpt.gpu import device
from sculpt.gpu.context import Gpu
from sculpt.gpu.kernel import Kernel
from sculpt.gpu.layout import Constants, Struct, f32, i32
from sculpt.gpu.memory import BINDING_BYTES, Buffer
from sculpt.meshing.cubes import BLOCK_JOB, RUN, VOLUME, Cubes, Layout, Samples
from sculpt.meshing.vertex import TRIANGLE_BYTES, UNPACK_MIRRORED, VERTEX_BYTES, read_vertices

_SLAB_SAMPLES = 1 << 22
_MOST_IN_PLANE = 1536**2  # The edge lists of three planes fill one binding.
_WORDS = 32
_PACK = Struct("Pack", samples=i32, level=f32)
_SIGNS = Kernel("meshing/signs.wgsl", LATTICE, _PACK, Constants(WORDS=_WORDS))


def march(volume: object, level: object, spacing: object) -> Triangles:
    array = checks.real_array("volume", volume)
    if array.ndim != 3 or not all(2 <= n <= LATTICE_LIMIT + 1 for n in array.shape):
        raise SculptError(f"volume must be a 3D array of 2 to {LATTICE_LIMIT + 1} samples a side, not {array.shape}")
    level = checks.number("level", level)
    steps = checks.real_array("spacing", spacing).ravel().tolist()
    if len(steps) not in (1, 3):
        raise SculptError(f"spacing must be one number, or one for each axis, not {spacing}")
    stretch = [checks.positive("spacing", step) for step in steps * (3 // len(steps))]

    # A cyclic shift of the axes keeps the winding. Slabs are cut across the first.
    shift = int(np.argmax(array.shape)) if _plane(array.shape) > _SLAB_SAMPLES // 8 else 0
    axes = np.roll([0, 1, 2], -shift)
    array = array.transpose(axes)
    if _plane(array.shape) > _MOST_IN_PLANE:
        raise SculptError(f"a volume of {array.shape} is too large: mesh it in parts of at most 1536 samples a side")
    gpu = device.current()
    with gpu.guard:
        mesh = _march(gpu, array, level, tuple(stretch[axis] for axis in axes[::-1]))
    if shift:
        return Triangles(np.roll(mesh.vertices, shift, 1), np.roll(mesh.normals, shift, 1), mesh.triangles)
    return mesh


def _plane(shape: tuple[int, ...]) -> int:
    """Samples in a plane, once padded to whole runs."""
    return -(-(shape[1] - 1) // RUN) * -(-(shape[2] - 1) // RUN) * RUN**2


def _march(gpu: Gpu, array: np.ndarray, level: float, stretch: tuple[float, ...]) -> Triangles:
    """The shaders' x, y and z are the array's axes 2, 1 and 0."""
    nz, ny, nx = array.shape
    scale = _scale(array, level)
    # Where Float32 holds the values and the level exactly, the shader can do the subtraction.
    exact = scale == 1 and np.can_cast(array.dtype, np.float32) and float(np.float32(level)) == level
    volume = VOLUME.pack(1, nx, nx * ny, level if exact else 0.0, 0, 0, 0, 1.0, nx - 1, ny - 1, nz - 1)
    thickness = max(_SLAB_SAMPLES // _plane(array.shape) - 4, 1)
    positions, normals, faces = _Growing(np.float32), _Growing(np.float32), _Growing(np.int32)
    first = 0
    broken = gpu.upload("broken", np.zeros(1, np.uint32))
    while first < nz - 1:
        # Cells from `first` to `last` are kept. The plane after is meshed too, so that the vertices of plane
        # `last` get the numbers that the next slab will give them, and nothing needs welding.
        last = min(first + thickness, nz - 1)
        size = (nx, ny, min(last + 2, nz) - first)
        low = max(first - 1, 0)
        slab = array[low : last + 2]
        slab = np.ascontiguousarray(slab, np.float32) if exact else _from_level(slab, level, scale)
        samples = _upload(gpu, slab, level if exact else 0.0, broken)
        address = (first - low) * nx * ny
        job = BLOCK_JOB.pack(0, 0, first, address, *size, address)
        cubes = Cubes(gpu, Layout(volume, (1, nx, nx * ny), size), {samples: [job]})
        vertices, triangles = cubes.starts[-1, :2].tolist()
        if max(vertices * VERTEX_BYTES, triangles * TRIANGLE_BYTES) > BINDING_BYTES:
            if thickness == 1:
                raise SculptError("one layer of the volume has over 3 million vertices; mesh it in narrower parts")
            thickness = (min(thickness, last - first) + 1) // 2
            continue
        if vertices:
            done = positions.count
            if done + vertices >= 2**31:
                raise SculptError("the mesh has over 2 billion vertices; mesh the volume in parts")
            checks.host_memory("the mesh", 144 * vertices, "mesh the volume in parts")
            packed = gpu.memory.scratch("vertices", vertices * VERTEX_BYTES)
            indices = gpu.memory.scratch("indices", triangles * TRIANGLE_BYTES)
            cubes.emit(packed, indices, first_index=done)
            if last < nz - 1:
                vertices, triangles = cubes.starts[(last - first) * cubes.runs_in_plane, :2].tolist()
            share = last / (nz - 1)
            out = positions.extend(vertices, share), normals.extend(vertices, share)
            read_vertices(gpu, UNPACK_MIRRORED, {"vertices": packed}, *out, 1.0, stretch)
            gpu.read_into(faces.extend(triangles, share), indices)
        first = last
        gpu.guard.checkpoint()
    if gpu.read(broken, np.uint32, 1)[0]:
        raise SculptError("volume holds NaN, an infinite value or one too large for Float32; replace it first")
    return Triangles(positions.finish(), normals.finish(), faces.finish())


class _Growing:
    """An (n, 3) array that is read into directly. Room that is never touched costs no memory."""

    def __init__(self, dtype: type) -> None:
        self._array: np.ndarray = np.empty((0, 3), dtype)
        self.count = 0

    def extend(self, rows: int, share: float) -> np.ndarray:
        """The next rows to fill, which bring the work to that share of the whole."""
        start, self.count = self.count, self.count + rows
        if self.count > len(self._array):
            old, room = self._array, self.count if share == 1 else int(self.count * min(2 / share, 16))
            self._array = np.empty((room, 3), old.dtype)
            self._array[:start] = old[:start]
        return self._array[start : self.count]

    def finish(self) -> np.ndarray:
        self._array.resize((self.count, 3), refcheck=False)
        return self._array


def _upload(gpu: Gpu, slab: np.ndarray, level: float, broken: Buffer) -> Samples:
    threads = -(-slab.size // (_WORDS * WORD_STEP))
    samples = Samples(gpu.memory.scratch("work", slab.nbytes), gpu.memory.scratch("signs", 4 * _WORDS * threads))
    gpu.write(samples.values, slab)
    job = _PACK.pack(slab.size, level)
    gpu.run(_SIGNS, threads, job=job, samples=samples.values, signs=samples.signs, broken=broken)
    return samples


def _scale(array: np.ndarray, level: float) -> float:
    """A power of two that brings values in extreme units into the middle of Float32's range."""
    some = array[tuple(slice(None, None, n // 16 + 1) for n in array.shape)]
    with np.errstate(all="ignore"):
        sizes = np.abs(np.subtract(some, level, dtype=np.float64))
    sizes = sizes[(sizes > 0) & (sizes < np.inf)]
    # Only if all are extreme: a few may just be markers for "far away".
    extreme = sizes.size and (sizes.max() < 2.0**-40 or sizes.min() > 2.0**40)
    return 2.0 ** -max(math.frexp(sizes.max() if sizes.max() < 1 else sizes.min())[1], -1000) if extreme else 1.0


def _from_level(slab: np.ndarray, level: float, scale: float) -> np.ndarray:
    # Subtracting first, in float64, keeps every sample on its own side of the level.
    result = np.empty(slab.shape, np.float32)
    with np.errstate(over="ignore", invalid="ignore"):
        if scale != 1:
            slab, level = np.multiply(slab, scale, dtype=np.float64), level * scale
        return np.subtract(slab, level, out=result, dtype=np.float64)
