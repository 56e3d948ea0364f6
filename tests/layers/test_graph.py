"""A refresh equals a fresh computation, and does only what a change has reached."""

import logging
import threading
from dataclasses import fields, replace
from types import SimpleNamespace

import numpy as np
import psutil
import pytest

from sculpt import (
    Carve,
    Fault,
    Lower,
    PaintBiome,
    Raise,
    River,
    Road,
    SculptError,
    SculptWarning,
    Smooth,
    Spring,
    World,
)
from sculpt.layers.biomes import BIOMES, Biome
from sculpt.layers.catalogue import LAYERS, NODES
from sculpt.layers.graph import Layers
from sculpt.layers.node import Asset, MapNode, Reach, TileNode
from sculpt.layers.parameters import Parameters
from sculpt.layers.plan import parameters_of
from sculpt.layers.state import upstream
from sculpt.render.look import QUALITIES

SHAPE = (270, 513)
"""Two rows of tiles, and a last column of them that is one sample wide."""
CHANGES = {
    "sea_level": 20.0,
    "seed": 5,
    "river_area": 300.0,
    "lake_area": 1e6,
    "river_width": 2.0,
    "wind": 20.0,
    "wind_distance": 300.0,
    "humidity": 0.3,
    "rain_shadow": 2.0,
    "latitude": 10.0,
    "latitude_span": 60.0,
    "warmth": -8.0,
    "cooling": 40.0,
    "contour_interval": 3.0,
    "biomes": (*BIOMES, Biome("heath", (5, 12), (0.3, 0.7))),
}


@pytest.fixture(scope="module")
def land():
    return World.generate(SHAPE, seed=2, relief=110).heights()


@pytest.fixture
def world(land):
    with World.from_heights(land) as world:
        yield world


def field_of(world):
    return world._open().mesher.field


def differing(world, layers=None, names=LAYERS):
    """The layers whose bits are not those of a graph that has just been made."""
    layers, fresh = layers or world._scenery.layers, Layers(field_of(world))
    for each in (layers, fresh):
        each.refresh(parameters_of(field_of(world).plan), names)
    assert layers.value("height").tobytes() == world.heights().tobytes()
    return [name for name in names if layers.value(name).tobytes() != fresh.value(name).tobytes()]


def edit(world, rng):
    # Mostly near the corner where four tiles meet, and sometimes at the ragged edge.
    place = rng.normal(256, 25, 2).clip(0, 269) if rng.random() < 0.7 else rng.uniform(0, (530, 269))
    path, name = place + rng.normal(0, 25, (3, 2)), rng.choice(list(CHANGES))
    splines = [number for number, feature in world.map.features.items() if not isinstance(feature, Spring)]
    actions = [
        lambda: world.apply(rng.choice([Raise, Lower])(rng.uniform(3, 40), rng.uniform(1, 25)), path),
        lambda: world.apply(Smooth(12, 1), path),
        lambda: world.apply(Carve(4), place.clip(0, (512, 269))),
        lambda: world.apply(PaintBiome(15, int(rng.integers(14))), path),
        lambda: world.map.add([Road(path), River(path), Fault(path, 8, 20), Spring(place)][rng.integers(4)]),
        lambda: splines and world.map.update(splines[-1], points=path),
        lambda: world.map.set(**{name: CHANGES[name]}),
        world.undo,
        lambda: (world.undo(), world.map.refresh(), world.redo()),
    ]
    actions[rng.integers(len(actions))]()


@pytest.mark.parametrize(("seed", "cache_budget"), [(0, 256e6), (1, 256e6), (2, 600_000), (3, 0)])
def test_random_edits_leave_every_layer_as_a_fresh_computation_would(world, seed, cache_budget):
    rng, world.map.cache_budget = np.random.default_rng(seed), cache_budget
    for _ in range(6):
        for _ in range(3):
            edit(world, rng)
            for _ in range(rng.choice([0, 5, 40])):  # Work is left half done, and only for some layers.
                world.map.refresh(*rng.choice(LAYERS, 2).tolist(), budget_ms=0.2)
        assert not differing(world)
        assert world._scenery.layers.cache.nbytes <= cache_budget
    assert world.replay().digest() == world.digest()


def test_each_parameter_recomputes_exactly_the_nodes_downstream_of_it(world):
    assert set(CHANGES) == {item.name for item in fields(Parameters)}
    layers, nodes = Layers(field_of(world)), {node.name: node for node in NODES if not isinstance(node, Asset)}
    needed = [name for name in upstream(nodes, LAYERS) if name in nodes]
    layers.refresh(Parameters())
    for name, value in CHANGES.items():
        before = {each: layers.version(each) for each in needed}
        report = layers.refresh(Parameters(**{name: value}))
        changed = {each for each in needed if layers.version(each) != before[each]}
        reached = {each for each in needed if name in nodes[each].parameters or changed & set(nodes[each].inputs)}
        assert {each for each, node in report.nodes.items() if node.misses} == reached, name
        assert changed & set(LAYERS), name
        assert not layers.refresh(Parameters()).misses


def test_a_stroke_stays_local_and_its_undo_ends_in_hits(world):
    assert world.map.refresh().share == 1
    layers = world._scenery.layers
    keys, version = layers.keys("relief"), layers.version("relief")
    world.apply(Raise(10, 2), (400, 150))
    stroke = world.map.refresh()
    assert (stroke.read, stroke.nodes["temperature"].misses, stroke.nodes["contours"].misses) == (1, 1, 1)
    assert np.argwhere(layers.keys("relief") != keys).tolist() == [[0, 1]] and layers.version("relief") != version
    world.undo()
    undo = world.map.refresh()
    assert (undo.hits, undo.misses) == (stroke.misses, 0) and (layers.keys("relief") == keys).all()


def test_writing_the_same_bits_reads_and_computes_nothing(world):
    world.map.refresh()
    version = world._scenery.layers.version("color")
    world.apply(Raise(60, 5), (250, 200))
    world.undo()
    report = world.map.refresh()
    assert (report.read, report.nodes, report.share) == (0, {}, 0) and world._scenery.layers.version("color") == version


def test_the_last_bit_of_any_sample_is_noticed(world, land):
    world.map.refresh("height")
    for row, col in [(0, 0), (63, 64), (255, 255), (256, 256), (269, 512), (100, 511)]:
        world.set_heights(np.nextafter(land[row : row + 1, col : col + 1], np.float32(1e9)), at=(col, row))
        assert world.map.layer("height").tobytes() == world.heights().tobytes() != land.tobytes()


@pytest.mark.parametrize("wind", [0, 90, 200, 270])
def test_moisture_follows_a_ridge_in_the_next_tile_upwind(world, wind):
    world.map.set(wind=wind)
    world.map.refresh("moisture")
    for place in [(235, 235), (275, 262)]:
        world.apply(Raise(12, 25), place)
        assert not differing(world, names=["moisture"])


def test_a_graph_that_drops_the_wind_reach_is_caught(world, monkeypatch):
    layers = Layers(field_of(world))
    rain = layers._results["rain"]
    widen = rain._widen
    monkeypatch.setattr(rain, "_widen", lambda changed, source: widen(changed, source._replace(reach=Reach())))
    assert not differing(world, layers, ["moisture"])
    world.apply(Raise(12, 25), (235, 235))
    assert differing(world, layers, ["moisture"])


def test_a_new_peak_reaches_the_whole_map_and_a_graph_that_drops_it_is_caught(world):
    names, deaf = ["temperature", "relief", "contours"], Layers(field_of(world))
    assert not differing(world, names=names) and not differing(world, deaf, names)
    peak = deaf.value("peak")
    deaf.add(MapNode("peak", lambda whole: peak))
    world.apply(Raise(10, 200), (40, 40))
    assert world.map.refresh(*names).share == 1 and not differing(world, names=names)
    assert differing(world, deaf, names) == names


def test_a_budget_spreads_the_work_and_shows_only_whole_results(world):
    layers, gate = world._scenery.layers, threading.Event()
    world.map.add_node(TileNode("slow", lambda tile: gate.wait(20) * tile["height"], {"height": 0}))
    first = world.heights()
    for _ in range(30):
        assert world.map.refresh("slow", budget_ms=1).pending
    world.apply(Raise(30, 5), (250, 250))
    assert layers.version("slow") == 0
    gate.set()
    while not layers.version("slow"):
        assert world.map.refresh("slow", budget_ms=1).pending
    assert (layers.value("slow") == first).all()
    while world.map.refresh(budget_ms=0.5).pending:
        pass
    assert not world.map.refresh().nodes
    assert (layers.value("slow") == world.heights()).all() and not differing(world)


@pytest.mark.parametrize("brush", [Raise(20, 8), Carve(6), PaintBiome(20, 1)], ids=lambda brush: type(brush).__name__)
def test_layers_follow_an_open_stroke_and_its_cancelling(world, brush):
    before = [world.map.layer(name).tobytes() for name in ("height", "biome")]
    with world.stroke(brush) as stroke:
        for x in (245, 252, 262):
            stroke.to((x, 250))
            assert not differing(world, names=["biome"])
        assert [world.map.layer(name).tobytes() for name in ("height", "biome")] != before
        stroke.cancel()
    assert [world.map.layer(name).tobytes() for name in ("height", "biome")] == before


def test_only_what_is_asked_for_is_computed_and_logged(world, caplog):
    with caplog.at_level(logging.INFO, "sculpt.map"):
        report = world.map.refresh("contours")
    assert set(report.nodes) == {"extremes", "peak", "interval", "contours"}
    assert all(text in caplog.text for text in ("contours  miss", "270 x 513 x 4", "100.0% of the map"))


def test_a_users_nodes_see_their_reach_and_follow_edits(world):
    def rise(tile):
        return tile["height"][:-300, 2:] - tile["height"][300:, :-2] - tile["mean"]

    world.map.add_node(MapNode("mean", lambda whole: whole["height"].mean(), ["height"]))
    world.map.add_node(TileNode("rise", rise, {"height": Reach(north=300, east=2), "mean": 0}))
    for _ in range(2):
        padded = np.pad(heights := world.heights(), [(300, 0), (0, 2)], "edge")
        assert (world.map.layer("rise") == padded[:-300, 2:] - padded[300:, :-2] - heights.mean()).all()
        world.apply(Raise(9, 3), (260, 0))
    world.map.add_node(MapNode("mean", lambda whole: 1e4))
    assert world.map.layer("rise").max() < -9000 and world.map.layers[-1] == "rise"


def test_a_tile_is_keyed_by_its_own_share_of_a_whole_map_node(world):
    world.map.add_node(MapNode("tops", lambda whole: whole.tiles("extremes"), ["extremes"], per_tile=True))
    world.map.add_node(TileNode("own", lambda tile: tile["tops"], {"tops": 0}, is_image=False))
    world.map.add_node(TileNode("near", lambda tile: tile.around("own"), {"own": Reach(west=1)}, is_image=False))
    world.map.refresh("near")
    world.apply(Raise(5, 300), (50, 50))
    report = world.map.refresh("near")
    assert (report.nodes["own"].misses, report.nodes["near"].misses) == (1, 2)
    assert world.map.layer("near")[0][1][0, 0][1] == world.heights().max()


@pytest.mark.parametrize(
    ("node", "message"),
    [
        (TileNode("mine", lambda tile: tile["height"], {"height": 1}), "tile's shape"),
        (TileNode("mine", lambda tile: tile["water"], {"height": 0}), "without declaring"),
        (TileNode("mine", lambda tile: tile.parameters.wind), "without declaring"),
        (TileNode("mine", print, {"hieght": 0}), "no layer 'hieght'"),
        (TileNode("mine", print, {"height": -1}), "reach"),
        (TileNode("mine", print, {}, ["wnid"]), "no parameter"),
        (TileNode("water", print), "another name"),
        (MapNode("mine", lambda whole: object()), "cannot hold"),
        (MapNode("mine", lambda whole: [1], per_tile=True), "one for each tile"),
    ],
)
def test_a_faulty_node_is_named_and_spoils_nothing(world, node, message):
    with pytest.raises(SculptError, match=message):
        world.map.add_node(node)
        world.map.refresh("contours", "mine")
    assert not differing(world, names=["contours"])


def test_a_node_cannot_depend_on_itself(world):
    world.map.add_node(first := MapNode("a", print))
    world.map.add_node(MapNode("b", print, ["a"]))
    with pytest.raises(SculptError, match="itself"):
        world.map.add_node(replace(first, inputs=["b"]))


def test_a_map_too_large_for_memory_is_refused_before_any_work_or_as_memory_runs_out(monkeypatch):
    world, memory = World.from_heights(np.zeros((2049, 2049), np.float32)), SimpleNamespace(available=70e6)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: memory)
    with pytest.raises(SculptError, match=r"computing those layers needs 7\d\.\d MB"):
        world.map.layer("flow")
    assert not any(world._scenery.layers._heights.digests.flat)
    world.map.add_node(TileNode("greedy", lambda tile: np.zeros((*tile.shape, 2))))
    for _ in range(4):  # Trying again must not creep on.
        with pytest.raises(SculptError, match="going on with those layers"):
            world.map.refresh("greedy")
    world.look = replace(world.look, water=True)
    with pytest.warns(SculptWarning, match="not drawn up to date") as told:
        assert not any(world._scenery.style(QUALITIES["low"], budget=0.004)[1] for _ in range(2)) and len(told) == 1
    memory.available = 1e9
    assert 40 < world.map.refresh("greedy").misses < 81 and not world.map.layer("greedy").any()
