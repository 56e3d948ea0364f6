"""Input, with no window."""

import numpy as np
import pytest

import sculpt
from sculpt import Add, Carve, Deflate, Lower, Noise, Raise, Smooth, SmoothVolume, World
from sculpt.viewer.editor import Editor
from sculpt.viewer.palette import KEYS
from sculpt.viewer.script import as_python
from tests.worlds import rolling


def editor_on(heights, cell=1.0):
    editor = Editor(World.from_heights(heights, cell), 16 / 9)
    editor.move((0.5, 0.5))
    return editor


def hold(editor, seconds, rate, modifiers=()):
    editor.press("left", modifiers, 0)
    for frame in range(1, round(seconds * rate) + 1):
        editor.tick(frame / rate)
    point = editor.hand.point
    editor.release("left", seconds)
    return point


@pytest.mark.parametrize("cell", [0.01, 1, 800])
def test_it_opens_framed_with_raise_in_hand(cell):
    editor = editor_on(rolling() * cell, cell)
    corners = editor.rig.project(editor.world.drape(np.array([(0, 0), (149, 0), (0, 139), (149, 139)]) * cell))
    assert ((corners > -1e-6) & (corners < 1 + 1e-6)).all() and np.ptp(corners, axis=0).max() > 0.7
    point, _ = editor.under_pointer()
    hold(editor, 0.5, 30)
    assert editor.world.height_at(point[::2]) > point[1] + cell and type(editor.world.history[0].brush) is Raise


def test_an_island_is_framed_by_its_land_and_a_drowned_world_whole():
    z, x = np.indices((129, 129))
    editor = editor_on(np.maximum(20 - np.hypot(x - 90, z - 40), -5))
    whole, shore = editor.rig.camera, np.array([(70, 0, 40), (110, 0, 40), (90, 0, 20), (90, 0, 60), (90, 20, 40)])
    editor.world.map.set(sea_level=0), editor.key("f", True, (), 0)
    places = editor.rig.project(shore)
    assert (abs(places - 0.5) < 0.45).all() and np.ptp(places, axis=0).max() > 0.5
    editor.world.map.set(sea_level=19), editor.key("f", True, (), 0)
    assert editor.rig.camera == whole


def test_holding_still_goes_by_time_and_not_by_frames():
    digests = set()
    for rate in (5, 30, 240):
        hold(editor := editor_on(rolling()), 1.0, rate)
        digests.add(editor.world.digest())
        assert len(editor.world.history[0].repeats) == 12
    assert len(digests) == 1


@pytest.mark.parametrize(
    ("key", "modifiers", "kind"),
    [
        ("1", ["ctrl"], Lower),
        ("1", ["shift"], Smooth),
        ("5", ["ctrl"], Noise),
        ("6", [], Carve),
        ("6", ["ctrl"], Add),
        ("9", ["ctrl"], Deflate),
        ("7", ["shift"], SmoothVolume),
    ],
)
def test_keys_and_modifiers_choose_the_brush(key, modifiers, kind):
    editor = editor_on(rolling())
    editor.key(key, True, (), 0)
    radius = editor.palette.tool.radius
    editor.key("]", True, (), 0)
    hold(editor, 0.1, 10, modifiers)
    (step,) = editor.world.history
    assert type(step.brush) is kind and step.brush.radius == pytest.approx(1.2 * radius)


def test_each_tool_keeps_its_settings_and_refuses_bad_ones():
    palette = editor_on(rolling()).palette
    palette.set("hardness", 0.5), palette.set("hardness", 7), palette.resize(-99)
    assert (palette.tools[0].hardness, palette.tools[0].radius, palette.tools[1].hardness) == (0.5, 1, 0)


def test_digging_goes_at_a_steady_pace_and_stops_where_it_breaks_through():
    heights = np.zeros((200, 129))
    heights[150:175] = heights[:30] = 60
    editor = editor_on(heights)
    editor.rig.position, editor.rig.yaw, editor.rig.pitch = np.array([64.0, 30, 199]), 0, 0
    editor.palette.chosen = 5
    editor.palette.set("radius", 5)
    assert hold(editor, 1, 30)[2] == pytest.approx(174.5 - 7.2, abs=0.5)
    assert 140 < hold(editor, 20, 10)[2] < 160
    assert editor.world.raycast((64, 30, 199), (0, 0, -1)).position[2] == pytest.approx(29.5, abs=0.5)


def test_adding_never_reaches_the_camera():
    editor = editor_on(rolling())
    editor.scroll(10)
    editor.palette.chosen = 6
    hold(editor, 15, 10)
    assert (
        1.5 < editor.world.raycast(editor.rig.position, editor.rig.axes[2]).distance / editor.palette.tool.radius < 2.5
    )


def test_escape_cancels_and_undo_and_redo_follow_their_keys():
    editor = editor_on(rolling())
    start = editor.world.digest()
    editor.press("left", (), 0), editor.key("escape", True, (), 0), editor.release("left", 1)
    assert (editor.world.digest(), editor.world.history) == (start, [])
    hold(editor, 0.1, 10)
    for key, modifiers, steps in (
        ("z", ["ctrl"], 0),
        ("y", ["ctrl"], 1),
        ("z", ["ctrl"], 0),
        ("z", ["ctrl", "shift"], 1),
    ):
        editor.key(key, True, modifiers, 0)
        assert len(editor.world.history) == steps


def test_the_camera_turns_about_slides_with_and_closes_on_the_point_under_the_cursor():
    editor = editor_on(rolling())
    editor.move((0.6, 0.4))
    point, _ = editor.under_pointer()

    def seen():
        return editor.rig.project(point[None])[0], np.linalg.norm(editor.rig.position - point)

    _, gap = seen()
    editor.press("left", ["alt"], 0), editor.move((0.8, 0.6)), editor.release("left", 0), editor.move((0.6, 0.4))
    assert seen() == (pytest.approx((0.6, 0.4)), pytest.approx(gap)) and editor.rig.yaw > 1
    editor.press("middle", (), 0), editor.move((0.4, 0.5)), editor.release("middle", 0)
    assert seen()[0] == pytest.approx((0.4, 0.5))
    editor.scroll(200)
    assert seen() == (pytest.approx((0.4, 0.5), abs=1e-3), pytest.approx(0.3, abs=0.01)) and not editor.world.history


def test_zooming_at_the_sky_keeps_the_world_in_sight():
    editor = editor_on(rolling())
    editor.move((0.9, 0.95))
    assert not editor.under_pointer()
    for _ in range(30):
        editor.scroll(1)
    assert editor.world.raycast(
        editor.rig.position, [editor.rig.ray(p) for p in np.mgrid[0:1:9j, 0:1:9j].reshape(2, -1).T]
    ).hit.any()


def test_flight_ends_when_the_key_or_the_window_is_let_go():
    editor = editor_on(rolling())
    start = editor.rig.position
    editor.key("w", True, (), 0), editor.tick(0.1)
    assert editor.is_moving and (editor.rig.position - start) @ editor.rig.axes[2] > 1
    editor.let_go(0.1)
    assert not editor.is_moving


def test_the_cursor_lies_on_the_walls_of_a_cave():
    editor = editor_on(np.full((129, 129), 50.0))
    editor.world.apply(Carve(12), [(20, 0, 64), (110, 0, 64)])
    editor.rig.position, editor.palette.chosen = np.array([60.0, 0, 64]), 5
    _, _, ring = editor.cursor()
    assert abs(editor.world.distance(ring)).max() < 0.2 and ring[:, 1].max() < 12


def test_every_brush_is_a_tool():
    kinds = {kind for kind in vars(sculpt).values() if isinstance(kind, type) and issubclass(kind, sculpt.Brush)}
    assert set(map(type, editor_on(rolling()).palette.tools)) == kinds - {sculpt.Brush, sculpt.Paste, sculpt.Erosion}


def test_the_two_paints_keep_to_the_ground_and_to_the_cave_and_ctrl_erases():
    editor = editor_on(np.full((129, 129), 20.0))
    editor.world.apply(Carve(6), [(30, 6, 64), (100, 6, 64)])
    for key, y in (("p", 60), ("o", 6)):
        editor.rig.take(sculpt.Camera((64, y, 64.5), (64, 0, 64)))
        editor.key(key, True, (), 0), editor.palette.set("radius", 30 if key == "p" else 5)
        hold(editor, 1, 10)
    shares = editor.world.materials_at([(64, 20, 64), (64, 0, 64)])
    assert [sculpt.MATERIALS[i] for i in shares.argmax(axis=1)] == ["dirt", "moss"] and shares.max(axis=1).min() > 0.99
    hold(editor, 1, 10, ["ctrl"])
    assert editor.world.materials_at((64, 0, 64))[1] > 0.99


def test_the_copied_script_makes_the_same_terrain():
    base = "World.generate((129, 129), seed=3)"
    editor = Editor(eval(base), 1)
    for tool, key in enumerate(KEYS):
        editor.key(key, True, (), 0)
        editor.move((0.4, 0.35 + tool / 150)), editor.press("left", (), 0)
        for now, x in ((0.2, 0.4), (0.3, 0.5), (0.6, 0.5), (0.61, 0.55)):
            editor.move((x, 0.4)), editor.tick(now)
        editor.release("left", 0.61)
    exec(as_python(base, editor.world.history), names := {})
    assert len(editor.world.history) == len(KEYS) and names["world"].digest() == editor.world.digest()
