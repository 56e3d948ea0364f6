"""A user's glTF file as a model, with its materials baked into vertex colours."""

import io
import json
import struct
from itertools import permutations
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
lazy from trimesh.exchange.gltf import load_gltf
lazy from trimesh.scene.transforms import SceneGraph

from sculpt import checks
from sculpt.errors import SculptError
from sculpt.formats.files import PathLike, known_suffix, local_file, unreadable
from sculpt.formats.srgb import linear_of
from sculpt.geometry.parts import crossed, unit
from sculpt.geometry.triangles import first_equal
from sculpt.scatter.coarser import levels_of
from sculpt.scatter.model import Model, Shape, merged

MODEL_SUFFIXES = (".glb", ".gltf")
MOST_TRIANGLES = 200_000

_UNDERSTOOD = ("KHR_materials_", "KHR_lights_punctual", "KHR_texture_transform", "EXT_texture_webp")
_GLOSSY = "KHR_materials_pbrSpecularGlossiness"
_BINARY_CHUNK = "\0"
# Barycentric places at which a triangle's texture is read: the middles of the 21 upright parts of a grid.
_PLACES = np.array([(a, b, 5 - a - b) for a in range(6) for b in range(6 - a)]) / 6 + 1 / 18


def read_model(path: PathLike, height: float | None = None) -> Model:
    """The default scene of a .glb or .gltf file, in its own metres or scaled to `height` above the ground.

    The file's origin is its foot, unless that is outside it or in its upper three quarters. The middle of its base
    is then taken instead.
    """
    known_suffix(path, MODEL_SUFFIXES, "read a model from")
    file, height = local_file(path), None if height is None else checks.positive("height", height)
    checks.host_memory("reading the model", 5 * file.stat().st_size, "simplify it first")
    try:
        with np.errstate(all="ignore"):
            shape = merged(_parts(file))
    except SculptError as error:
        raise unreadable(path, str(error)) from error
    except Exception as error:  # trimesh's parsers raise whatever the damage leads them to.
        raise unreadable(path, f"it is not a valid glTF 2 file ({type(error).__name__}); export it again") from error
    if not all(np.isfinite(array).all() for array in shape):
        raise unreadable(path, "it holds NaN or infinite values; export it again")

    low, high = shape.vertices.min(axis=0), shape.vertices.max(axis=0)
    vertices = shape.vertices
    if (low > 1e-4 * (high - low).max()).any() or (high < 0).any() or -3 * low[1] > high[1]:
        vertices = vertices - np.where([True, False, True], (low + high) / 2, low)
    if height is not None:
        if not vertices[:, 1].max() > 0:
            raise unreadable(path, "it is flat, and cannot be scaled to a height; leave height out")
        vertices = vertices * np.float32(height / vertices[:, 1].max())
    return Model(file.stem, levels_of(shape._replace(vertices=vertices)))


def _parts(file: Path) -> list[Shape]:
    tree, files = _opened(file)
    # trimesh gives a primitive only its first texture coordinates, and a material only part of its description.
    materials = tree.get("materials", [])
    for primitive in (primitive for mesh in tree.get("meshes", []) for primitive in mesh["primitives"]):
        texture = _base(materials[primitive["material"]])[1] if "material" in primitive else {}
        number = _placing(texture).get("texCoord", texture.get("texCoord", 0))
        for name, source in (("_UV", f"TEXCOORD_{number}"), ("_COLOUR", "COLOR_0")):
            if source in primitive["attributes"]:
                primitive["attributes"][name] = primitive["attributes"].pop(source)
    named = [
        {"name": str(number), "pbrMetallicRoughness": {"baseColorTexture": texture} if texture else {}}
        for number, (_, texture) in enumerate(map(_base, materials))
    ]
    loaded = load_gltf(io.BytesIO(json.dumps({**tree, "materials": named}).encode()), files)

    graph = SceneGraph(loaded["base_frame"])
    for edge in loaded["graph"]:
        graph.update(**edge)
    placed = [(matrix, loaded["geometry"][name]) for matrix, name in map(graph.get, graph.nodes_geometry)]
    placed = [(matrix, mesh) for matrix, mesh in placed if len(mesh.get("faces", ())) and np.linalg.det(matrix)]
    if (count := sum(len(mesh["faces"]) for _, mesh in placed)) > MOST_TRIANGLES:
        raise SculptError(f"it has {count:,} triangles, and a model may have {MOST_TRIANGLES:,}; simplify it first")
    parts = [_moved(_baked(mesh, materials), matrix) for matrix, mesh in placed]
    if not any(crossed(part.vertices[part.triangles]).any() for part in parts):
        raise SculptError("its scene has no visible triangles; export it again as a mesh with faces")
    return parts


def _opened(file: Path) -> tuple[dict[str, Any], dict[str, bytes]]:
    """The file's JSON, and the bytes behind its URIs. A picture that is missing is left out."""
    text = file.read_bytes()
    files = {}
    if text.startswith(b"glTF"):
        end = 20 + struct.unpack_from("<I", text, 12)[0]
        text, files[_BINARY_CHUNK] = text[20:end], text[end + 8 :]
    tree = json.loads(text)
    for name in tree.get("extensionsRequired", []):
        if not name.startswith(_UNDERSTOOD):
            raise SculptError(f"it needs the extension {name!r}; export it again without compression or extensions")
    for kind in ("buffers", "images"):
        for item in tree.get(kind, []):
            uri = item.setdefault("uri", _BINARY_CHUNK)
            if uri == _BINARY_CHUNK or uri.startswith("data:"):
                continue
            if (beside := file.parent / unquote(uri).replace("\\", "/")).is_file():
                files[uri] = beside.read_bytes()
            elif kind == "buffers":
                raise SculptError(f"its data file {unquote(uri)!r} is missing; put it back, or export a .glb")
    return tree, files


def _base(material: dict[str, Any]) -> tuple[list[float], dict[str, Any]]:
    """Its linear RGBA factor, and its reference to a colour texture."""
    glossy, metallic = material.get("extensions", {}).get(_GLOSSY), material.get("pbrMetallicRoughness", {})
    source, name = (metallic, "baseColor") if glossy is None else (glossy, "diffuse")
    return source.get(f"{name}Factor", [1.0] * 4), source.get(f"{name}Texture", {})


def _placing(texture: dict[str, Any]) -> dict[str, Any]:
    return texture.get("extensions", {}).get("KHR_texture_transform", {})


def _fractions(values: np.ndarray) -> np.ndarray:
    return values / np.iinfo(values.dtype).max if values.dtype.kind in "iu" else values.astype(float)


def _baked(mesh: dict[str, Any], materials: list[dict[str, Any]]) -> Shape:
    vertices, triangles = mesh["vertices"].astype(float), mesh["faces"].astype(np.int64)
    attributes, visual = mesh.get("vertex_attributes", {}), mesh.get("visual")
    material = {} if visual is None else materials[int(visual.material.name)]
    factor, texture = _base(material)
    colours = _fractions(attributes.get("_COLOUR", np.ones_like(vertices)))[:, :3] * factor[:3]
    cover = np.ones((len(triangles), len(_PLACES)))
    if texture and visual is not None and "_UV" in attributes:
        if visual.material.baseColorTexture is None:
            raise SculptError("a colour texture is missing, or not PNG, JPEG or WebP; put it back, or export a .glb")
        uvs = _PLACES @ _fractions(attributes["_UV"])[triangles]
        texels = _texels(visual.material.baseColorTexture, uvs, _placing(texture))
        if material.get("alphaMode", "OPAQUE") != "OPAQUE":
            cover = texels[..., 3] * factor[3] / 255 >= material.get("alphaCutoff", 0.5)
        # Each corner takes the mean of what shows of its triangles, the nearer the more.
        linear = linear_of(np.arange(256) / 255)[texels[..., :3]]
        weights, sums = cover[:, None] * _PLACES.T**2, np.zeros((len(vertices), 4))
        np.add.at(sums, triangles, np.dstack([weights @ linear, weights.sum(axis=2)]))
        colours *= sums[:, :3] / sums[:, 3:].clip(1e-30)

    if "vertex_normals" in mesh:
        shape = Shape(vertices, mesh["vertex_normals"], colours.clip(0, 1), triangles)
    else:  # glTF asks for flat faces.
        shape = _loose(Shape(vertices, vertices, colours.clip(0, 1), triangles))
        shape = shape._replace(normals=unit(crossed(vertices[triangles])).repeat(3, axis=0))
    if not cover.all():
        shape = _trimmed(shape, cover)
    if material.get("doubleSided") and _is_open(shape):
        shape = merged([shape, shape._replace(normals=-shape.normals, triangles=shape.triangles[:, ::-1])])
    return shape


def _texels(picture: Any, uvs: np.ndarray, placing: dict[str, Any]) -> np.ndarray:
    """The nearest RGBA bytes of a texture that repeats."""
    pixels = np.asarray(picture.convert("RGBA"))
    cos, sin = np.cos(placing.get("rotation", 0)), np.sin(placing.get("rotation", 0))
    uvs = uvs * placing.get("scale", 1) @ [[cos, -sin], [sin, cos]] + placing.get("offset", 0)
    size = pixels.shape[1::-1]
    # Swatches often sit right on the far edge, which must not wrap round.
    at = np.floor(np.where(np.abs(uvs - 1) < 1e-6, 1 - 1e-6, uvs + 1e-7) * size).astype(np.int64) % size
    return pixels[at[..., 1], at[..., 0]]


def _loose(shape: Shape) -> Shape:
    """With no vertex shared."""
    vertices, normals, colours = (array[shape.triangles.ravel()] for array in shape[:3])
    return Shape(vertices, normals, colours, np.arange(len(vertices)).reshape(-1, 3))


def _trimmed(shape: Shape, cover: np.ndarray) -> Shape:
    """Shrinks each triangle to the area that shows of it, since vertex colours cannot cut out a leaf."""
    shape, share = _loose(shape), cover.mean(axis=1)
    corners = shape.vertices.reshape(-1, 3, 3)
    middles = (cover @ _PLACES / cover.sum(axis=1, keepdims=True).clip(1))[:, None] @ corners
    corners = middles + (corners - corners.mean(axis=1, keepdims=True)) * np.sqrt(share)[:, None, None]
    return shape._replace(vertices=corners.reshape(-1, 3), triangles=shape.triangles[share > 0])


def _is_open(shape: Shape) -> bool:
    """Whether the back of a triangle can be seen. Many programs mark every material as double-sided."""
    corners = first_equal(shape.vertices.astype(np.float32))[shape.triangles]
    sides, backs = (np.sort((a << 32 | b).ravel()) for a, b in permutations([corners, np.roll(corners, 1, axis=1)]))
    return not np.array_equal(sides, backs)


def _moved(shape: Shape, matrix: np.ndarray) -> Shape:
    linear = matrix[:3, :3]
    triangles = shape.triangles[:, ::-1] if np.linalg.det(linear) < 0 else shape.triangles
    vertices, normals = shape.vertices @ linear.T + matrix[:3, 3], unit(shape.normals @ np.linalg.inv(linear))
    return Shape(vertices, normals, shape.colours, triangles)
