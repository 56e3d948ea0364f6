"""A world's instances: where they stand, how they follow edits, and how they are kept, drawn and exported."""

import csv
import json
import struct
import time
from dataclasses import replace

import numpy as np
import pytest
import trimesh
from scipy.spatial import cKDTree
from typer.testing import CliRunner

from sculpt import (
    Add,
    Biome,
    Camera,
    Carve,
    Kind,
    Look,
    Lower,
    Paint,
    PaintDensity,
    Raise,
    Road,
    Scatter,
    SculptError,
    World,
    load_model,
)
from sculpt.cli.main import app
from sculpt.scatter import planting
from sculpt.viewer.editor import Editor
from sculpt.viewer.gardener import Gardener
from sculpt.viewer.script import as_python
from tests.export.mesh_files import validator_findings

ABOVE = Camera((130, 150, 260), (130, 0, 100))


def slope(cols=270, **settings):
    """A plain that drains evenly, under a climate that no edit moves."""
    world = World.from_heights(np.tile(0.02 * np.arange(cols), (200, 1)))
    world.map.set(rain_shadow=0, cooling=0, river_area=1e9, lake_area=1e9, biomes=[Biome("wood", trees=0.7)])
    world.scatter = Scatter(**{"size": 0.3, "r_min": 1.2} | settings)
    return world


def table(things):
    rows = np.column_stack([things.position, things.kind, things.rotation, things.scale])
    return rows[np.lexsort(things.position[:, ::2].T)]


def within(things, xz, radius):
    return np.hypot(*(things.position[:, ::2] - xz).T) < radius


def frame(world, camera=ABOVE, **options):
    views = [
        world.device.create_texture(size=(320, 180, 1), format=kind, usage="RENDER_ATTACHMENT").create_view()
        for kind in ("rgba8unorm", "depth32float")
    ]
    return world.draw(*views, camera, **options)


@pytest.fixture
def model(tmp_path):
    (box := trimesh.creation.box((3, 9, 3))).visual.vertex_colors = (255, 0, 0, 255)
    box.export(tmp_path / "post.glb")
    return tmp_path / "post.glb"


def test_they_stand_on_the_topmost_ground_clear_of_water_roads_and_cliffs():
    world = World.generate((200, 270), seed=2, kind="island", cell_size=2, relief=45)
    world.map.add(Road([(150, 200), (400, 210)], width=8))
    world.apply(Add(22), world.drape((270, 150), 30))
    things, (water, road) = world.instances(), map(world.map.layer, ("water", "road"))
    xz = things.position[:, ::2]
    assert len(things) > 500 and np.array_equal(things.position[:, 1], world.height_at(xz))
    assert within(things, (270, 150), 12).any()
    cols, rows = np.rint(xz.T / 2).astype(int)
    assert water.any() and road.any() and not water[rows, cols].any() and not road[rows, cols].any()
    normals = world.raycast(things.position + (0, 0.5, 0), (0, -1, 0)).normal
    on_heights = (abs(xz - (256, 128)) > 130).any(axis=1)  # A volume's triangles are not those of its samples.
    assert 35 < np.degrees(np.arccos(normals[on_heights, 1].min())) < 42.01


def test_chunks_leave_no_seam(monkeypatch):
    chunked = slope(r_min=0.8, orchards=0.6).instances()
    trees = chunked.position[chunked.kind < 3][:, ::2]
    assert set(chunked.kind) >= {1, 2, 3, 4} and not cKDTree(trees).query_pairs(0.99 * 0.8)
    monkeypatch.setattr(planting, "_CHUNK_RADII", 181)
    world = slope(r_min=0.8, orchards=0.6)
    assert np.array_equal(table(world.instances()), table(chunked))
    halves = [table(world.instances(bounds)) for bounds in ((-9, -9, 101.3, 1e20), (101.3, 0, 999, 999))]
    assert sorted(map(tuple, np.concatenate(halves))) == sorted(map(tuple, table(world.instances())))
    assert not len(world.instances((300, 0, 400, 50))) and not len(world.instances((-9, -9, -1, -1)))


@pytest.mark.parametrize("brush", [Raise(9, 6), Carve(7), PaintDensity(9, 0)], ids=lambda brush: type(brush).__name__)
def test_an_edit_changes_nothing_beyond_its_halo_and_undo_brings_all_back(brush):
    world = slope(480, cover=1)
    before, built = world.instances(), world._scenery.planting.built
    world.apply(brush, (60, 60))
    after, reach = world.instances(), 9 + 2 * 3 * 4.8 + 4
    assert world._scenery.planting.built - built < built
    old, new = (table(each[~within(each, (60, 60), reach)]) for each in (before, after))
    # A column that becomes a volume rounds its ground to 4096ths of a cell.
    assert (abs(new - old) <= [0, brush.is_volume / 4096, 0, 0, 0, 0]).all()
    assert not np.array_equal(table(before), table(after))
    assert np.array_equal(after.position[:, 1], world.height_at(after.position[:, ::2]))
    assert np.array_equal(table(after), table(world.replay().instances()))
    world.undo()
    assert np.array_equal(table(world.instances()), table(before))


def test_painted_density_overrides_the_land_and_is_saved(tmp_path):
    world = slope(cover=0, orchards=0)
    before = world.instances()
    for density, x in ((1, 50), (0.4, 130), (0, 210)):
        world.apply(PaintDensity(35, density, hardness=0.9), (x, 64))
    things = world.instances()
    thick, thin = (np.sum(within(things, (x, 64), 25) & (things.kind < 2)) for x in (50, 130))
    assert thick > 3 * thin > 30 and before.kind.min() > 2
    assert within(before, (210, 64), 25).any() and not within(things, (210, 64), 25).any()
    world.save(tmp_path / "a.sculpt")
    opened = World.open(tmp_path / "a.sculpt")
    assert np.array_equal(table(opened.instances()), table(things))
    opened.apply(PaintDensity(500, hardness=0.9, erase=True), (130, 64))
    assert np.array_equal(table(opened.instances()), table(before))


def test_a_model_outlives_its_file_through_saves_the_journal_and_undo(tmp_path, model):
    world, own = slope(), Scatter(kinds=[Kind("post", load_model(model, height=5))])
    first, world.scatter = world.scatter, own
    model.unlink()
    world.save(tmp_path / "bare.sculpt", history=False)
    bare = World.open(tmp_path / "bare.sculpt")
    assert bare.scatter == own
    bare.scatter = first
    bare.save(tmp_path / "bare.sculpt")
    assert (again := World.open(tmp_path / "bare.sculpt")).undo() and again.scatter == own
    world.undo()
    world.save(tmp_path / "a.sculpt")
    opened = World.open(tmp_path / "a.sculpt")
    assert opened.scatter == first and opened.redo() and opened.scatter == own
    opened.journal = True
    opened.scatter = last = replace(own, seed=5)
    opened.close()
    with pytest.warns(UserWarning, match="recovered"):
        assert World.open(tmp_path / "a.sculpt").scatter == last


@pytest.mark.parametrize(
    ("cause", "make"),
    [
        ("r_max must be from", lambda: Scatter(r_min=5, r_max=2)),
        ("r_min must be greater", lambda: Scatter(r_min=0)),
        ("clash must be", lambda: Scatter(clash="big")),
        ("1 to 32 kinds", lambda: Scatter(kinds=[])),
        ("load_model", lambda: Kind("oak", "oak.glb")),
        ("region must be", lambda: Kind("oak", "bush", "park")),
        ("sculpt.Scatter", lambda: setattr(slope(), "scatter", {})),
        ("bounds must be", lambda: slope().instances((5, 0, 1, 9))),
    ],
)
def test_bad_settings_are_named(cause, make):
    with pytest.raises(SculptError, match=cause):
        make()


def test_a_vast_world_builds_only_what_is_near_and_refuses_the_whole_at_once(tmp_path):
    world = World.from_heights(np.zeros((2100, 2100), "f4"), 500)
    world.look, world.quality, start = Look(scatter=True), "low", time.perf_counter()
    for whole in (world.instances, lambda: world.export(tmp_path / "unity", "unity")):
        with pytest.raises(SculptError, match="smaller bounds"):
            whole()
    assert time.perf_counter() - start < 5 and not list(tmp_path.iterdir())
    frame(world, Camera((5e5, 3e4, 6e5), (5e5, 0, 5e5)), budget_ms=None)
    assert not world._scenery.planting.built and not world._scenery.layers.version("water")
    frame(world, Camera((5e5, 60, 5e5), (5e5, 0, 4.9e5)), budget_ms=None)
    assert 0 < world._scenery.planting.built < 40 and world._scenery.layers.version("water")


def test_what_the_look_shows_changes_no_instance():
    before = table((world := World.generate((97, 97), cell_size=4)).instances())
    for world.look in (Look(), Look(water=True, biomes=True, scatter=True, roads=False, snow_line=0)):
        assert len(before) and np.array_equal(table(world.instances()), before)


def test_frames_go_on_without_trees_if_their_map_does_not_fit(monkeypatch):
    def refuse(*arguments):
        raise SculptError("no room")

    bare = frame(world := slope()).triangles
    world.look = Look(scatter=True)
    monkeypatch.setattr(world._scenery.layers, "_check_memory", refuse)
    with pytest.warns(UserWarning, match="no room") as heard:
        frames = [frame(world) for _ in range(3)]
    assert len(heard) == 1 and all(each.triangles == bare and not (each.behind or each.is_growing) for each in frames)


def test_frames_build_the_nearest_first_and_a_stroke_only_moves_what_is_on_it():
    world = slope(size=0.6, cover=1)
    bare, own = frame(world).triangles, world._scenery.planting
    world.look = Look(scatter=True)
    world.map.refresh("biome")
    assert frame(world, budget_ms=0).is_growing and list(own.chunks) == [(1, 1)]
    assert any(not frame(world, budget_ms=0).is_growing for _ in range(8)) and frame(world).triangles > bare + 10_000
    built = own.built
    for brush in (Lower(20, 5), Carve(12)):
        with world.stroke(brush) as stroke:
            for x in (110, 130):
                stroke.to((x, 100))
                assert frame(world).is_growing and own.built == built
                places = np.concatenate([chunk.drawn.places.T for chunk in own.chunks.values()])
                assert places[:, 1].min() < -2 and np.array_equal(places[:, 1], world.height_at(places[:, ::2]))
    assert not frame(world, budget_ms=None).is_growing and own.built > built


def test_a_picture_has_the_model_where_it_stands_and_its_shadow(model):
    world = slope(size=1, r_min=40, cover=1, kinds=[Kind("post", load_model(model))])
    things = world.instances()
    foot = things.position[cKDTree(things.position[:, ::2]).query((135, 100))[1]]
    world.look = Look(sun_azimuth=90, sun_elevation=40, fog=0)
    camera = Camera(foot + (0, 40, 0), foot)
    bare = world.render(camera=camera, size=(96, 96)).astype(int)
    world.look = replace(world.look, scatter=True)
    for world.quality in ("low", "high"):
        picture = world.render(camera=camera, size=(96, 96)).astype(int)
        assert picture[48, 48, 0] > 3 * picture[48, 48, 1]
    assert picture[48, 32, 1] < 0.7 * bare[48, 32, 1] and np.array_equal(picture[48, 64], bare[48, 64])


def test_each_overlay_shows_something_else_and_changes_nothing():
    things, views = (world := slope(r_min=2)).instances(), ("spacing", "regions", "chunks", "conflicts", "seams")
    assert len({world.render(size=(160, 90), debug=view).tobytes() for view in views}) == len(views)
    assert np.array_equal(table(world.instances()), table(things))


def test_gltf_instances_are_valid_and_are_the_worlds(tmp_path, model):
    world = slope(r_min=6, kinds=[Kind('a "post"', load_model(model)), *Scatter().kinds])
    things, file = world.instances(), tmp_path / "a.glb"
    assert world.export(file, instances=True, lod=3).files == (file,)
    files = [each for each in world.export(tmp_path / "godot", "godot", instances=True).files if each.suffix == ".glb"]
    findings = validator_findings([file, *files])
    assert len(files) == len(set(things.kind)) + 1 and not any(findings.values()), findings
    data = file.read_bytes()
    tree = json.loads(data[20 : (end := 20 + struct.unpack_from("<I", data, 12)[0])])
    terrain, post = tree["nodes"][:2]
    assert (terrain["name"], post["name"]) == ("terrain", 'a "post"') and len(tree["scenes"][0]["nodes"]) > 2
    found, own = {}, things[things.kind == 0]
    for name, number in post["extensions"]["EXT_mesh_gpu_instancing"]["attributes"].items():
        view = tree["bufferViews"][tree["accessors"][number]["bufferView"]]
        found[name] = np.frombuffer(data, "f4", view["byteLength"] // 4, end + 8 + view["byteOffset"]).reshape(
            len(own), -1
        )
    assert np.allclose(found["TRANSLATION"], own.position) and np.allclose(found["SCALE"].T, own.scale)
    east = trimesh.transformations.quaternion_matrix(np.roll(found["ROTATION"][0], 1))[:3, 0]
    assert np.allclose(east, (np.cos(turn := np.radians(own.rotation[0])), 0, -np.sin(turn)), atol=1e-5)


@pytest.mark.parametrize(
    ("preset", "axes", "model_east"),
    [
        # Where the model's own east points, in the engine's axes, after a yaw of t.
        ("unity", [[1, 0, 0], [0, 1, 0], [0, 0, -1]], lambda t: (-np.cos(t), 0 * t, np.sin(t))),
        ("unreal", [[100, 0, 0], [0, 0, 100], [0, 100, 0]], lambda t: (100 * np.cos(t), 100 * np.sin(t), 0 * t)),
        ("godot", np.eye(3), lambda t: (np.cos(t), 0 * t, -np.sin(t))),
        ("mujoco", [[1, 0, 0], [0, 0, -1], [0, 1, 0]], lambda t: (np.cos(t), np.sin(t), 0 * t)),
    ],
)
def test_a_preset_lists_them_in_its_engines_axes(tmp_path, preset, axes, model_east):
    world = World.from_heights(np.tile(0.1 * np.arange(33), (25, 1)), 4)
    assert "instances.csv" not in [file.name for file in world.export(tmp_path, preset).files]
    world.look, things = Look(scatter=True), world.instances()
    world.export(tmp_path, preset)
    rows = np.loadtxt(tmp_path / "instances.csv", delimiter=",", skiprows=1, usecols=(0, 2, 3, 4, 5, 6))
    turn = np.radians(things.rotation)
    assert np.allclose(rows[:, 1:4].T, axes @ things.position.T) and np.allclose(rows[:, 5], things.scale)
    assert np.allclose(
        model_east(np.radians(rows[:, 4])), axes @ np.array([np.cos(turn), 0 * turn, -np.sin(turn)]), atol=1e-3
    )
    assert all(list(tmp_path.glob(f"model_{int(kind)}.*")) for kind in set(rows[:, 0]))


def test_names_stay_text_in_a_table(tmp_path):
    names = ["=1+1", 'oak, "old"', "Föhre %s"]
    world = slope(r_min=5, kinds=[Kind(name, "bush") for name in names])
    world.save(tmp_path / "a.sculpt")
    words = ["convert", str(tmp_path / "a.sculpt"), str(tmp_path / "a.csv"), "--bounds", "0", "0", "200", "150"]
    assert CliRunner().invoke(app, words).exit_code == 0
    rows = list(csv.DictReader((tmp_path / "a.csv").read_text("utf-8").splitlines()))
    assert {row["name"] for row in rows} == {"'=1+1", *names[1:]} and len(rows) == len(
        world.instances((0, 0, 200, 150))
    )


def test_the_panel_makes_one_step_of_a_drag_and_a_script_repeats_it(model):
    world = World.from_heights(np.zeros((40, 40)))
    gardener = Gardener(Editor(world, 1.5))
    gardener.set("r_max", 3)
    gardener.amendment.close()
    for value in (1, 2, 5):
        gardener.set("r_min", value)
    gardener.add(model)
    gardener.remove(0)
    gardener.set_kind(4, "region", "meadow")
    scatter = world.scatter
    assert len(world.history) == 5 and (scatter.r_min, scatter.r_max) == (5, 5) and world.look.scatter
    assert (scatter.kinds[-1].name, scatter.kinds[-1].region) == ("post", "meadow")
    exec(as_python("world.replay([])", world.history), names := {"world": world})
    assert names["world"] is not world and names["world"].scatter == scatter


def test_nothing_stands_on_asphalt_and_a_painted_wood_shows_unless_hidden(tmp_path):
    world = World.from_heights(np.zeros((129, 129)))
    world.apply(PaintDensity(200, hardness=1), (64, 64))
    assert (np.hypot(*(world.instances().position[:, ::2] - 64).T) < 25).any()
    world.apply(Paint(30, "asphalt", hardness=1), (64, 64))
    assert np.hypot(*(world.instances().position[:, ::2] - 64).T).min() > 29
    names = [file.name for file in world.export(tmp_path / "a", preset="godot").files]
    world.look = Look(scatter=False)
    assert "instances.csv" in set(names) - {file.name for file in world.export(tmp_path / "b", preset="godot").files}
