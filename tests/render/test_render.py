import numpy as np
import pytest
import wgpu
from PIL import Image

from sculpt import Add, Camera, Carve, Raise, SculptError, World
from sculpt.render.offscreen import default_camera
from tests.pictures import SIZE, pixel_rays, read, targets
from tests.worlds import field_of, promote, rolling


def test_the_default_picture_frames_the_world(tmp_path):
    picture = World.generate((129, 200), cell_size=30).render(tmp_path / "a.png", size=(301, 200))
    assert (picture.shape, picture.dtype, picture[..., 3].min()) == ((200, 301, 4), np.uint8, 255)
    np.testing.assert_array_equal(Image.open(tmp_path / "a.png").convert("RGBA"), picture)
    land = picture[..., 1] > picture[..., 2]
    assert land.mean() > 0.12 and not land[[0, -1]].any() and not land[:, [0, -1]].any()


def test_a_hidden_edit_does_not_move_the_default_camera():
    world = World.from_heights(rolling())
    before = default_camera(field_of(world), SIZE)
    world.apply(Carve(5), (70, -100, 70))
    after = default_camera(field_of(world), SIZE)
    np.testing.assert_allclose(after.position + after.target, before.position + before.target, atol=1e-3)


def test_drawn_depth_is_where_rays_hit(host):
    world = World.from_heights(rolling())
    world.apply(Carve(7), [(30, 20, 100), (40, 15, 20)])
    world.apply(Add(6), (100, 40, 100))
    camera = Camera((60, 70, 190), (75, 15, 70))
    colour, depth = targets(host)
    world.draw(colour, depth, camera, lod=0)

    hits = world.raycast(camera.position, pixel_rays(camera))
    projected = np.dstack([hits.position, np.ones(SIZE[::-1])]) @ camera.matrix(SIZE[0] / SIZE[1]).T
    expected = np.where(hits.hit, projected[..., 2] / projected[..., 3], 0)
    assert 0.3 < hits.hit.mean() < 0.9
    assert np.isclose(read(host, depth, np.float32), expected, rtol=1e-3, atol=0).mean() > 0.995


@pytest.mark.parametrize("far", [0, 65_536 - 192])
def test_no_pixel_shows_through_a_seam(host, far):
    heights = np.zeros((193, far + 193), np.float32)
    heights[:, far:] = rolling((193, 193)) * 0.37
    world = promote(World.from_heights(heights, 0.37), [(far // 64 + x, z) for x, z in ((1, 1), (0, 0), (2, 1))])
    colour, depth = targets(host)
    rng = np.random.default_rng(0)
    for corner in ((64, 64), (128, 64), (128, 128), (64, 100)):
        for height in (0.3, 2, 9):
            target = world.drape((np.array(corner) + (far, 0)) * 0.37)
            world.draw(colour, depth, Camera(target + height * (rng.normal(0, 0.1, 3) + (0, 1, 0)), target))
            assert read(host, depth, np.float32).min() > 0


def test_no_chunk_line_shows():
    heights = World.generate((193, 193), kind="hills").heights()
    camera = Camera((96, 150, 200), (96, 0, 96))
    plain = World.from_heights(heights).render(camera=camera, size=(400, 300), lod=0).astype(int)
    mixed = promote(World.from_heights(heights), [(1, 1), (0, 2)]).render(camera=camera, size=(400, 300), lod=0)
    assert np.percentile(abs(mixed - plain).max(axis=2), 99.9) <= 6


def test_the_picture_follows_edits_and_their_shadows():
    world, camera = World.from_heights(np.zeros((129, 129))), Camera((64, 120, 64), (64, 0, 64))
    before = world.render(camera=camera, size=SIZE).astype(int)
    with world.stroke(Add(6)) as stroke:
        stroke.to((85, 14, 73))
        shaded = world.render(camera=camera, size=SIZE)
        assert shaded[64, 96, 1] < before[64, 96, 1] - 30
        stroke.cancel()
    np.testing.assert_array_equal(world.render(camera=camera, size=SIZE), before)


def test_host_formats_agree_and_clear_false_keeps_what_is_there(host):
    world, camera = World.from_heights(rolling()), Camera((70, 50, 230), (70, 30, 70))
    pictures = []
    for kind in ("rgba8unorm", "rgba8unorm-srgb", "bgra8unorm"):
        colour, depth = targets(host, kind, "depth24plus-stencil8")
        world.draw(colour, depth, camera)
        pictures.append(read(host, colour, np.uint8)[..., :3].astype(int))
    assert abs(pictures[0] - pictures[1]).max() <= 2
    np.testing.assert_array_equal(pictures[0], pictures[2][..., ::-1])
    colour, depth = targets(host)
    world.draw(colour, depth, camera, clear=False)
    alpha = read(host, colour, np.uint8)[..., 3]
    assert alpha[0].max() == 0 and alpha.max() == 255


def test_bad_targets_are_refused_and_lose_no_edit(host):
    world, camera = World.from_heights(np.zeros((9, 9))), Camera((0, 9, 0), (4, 0, 4))
    world.apply(Raise(3, 2), (4, 4))
    colour, depth = targets(host)
    unusable = host.create_texture(
        size=(*SIZE, 1),
        format="rgba8unorm",
        usage=wgpu.TextureUsage.COPY_SRC | wgpu.TextureUsage.TEXTURE_BINDING,
    )
    destroyed = targets(host)
    destroyed[0].texture.destroy()
    for cause, views in (
        ("destroyed", destroyed),
        ("texture view", (colour.texture, depth)),
        ("same size", (colour, targets(host, size=(8, 8))[1])),
        ("cannot draw", (depth, colour)),
        ("cannot draw", (depth, depth)),
        ("cannot draw", targets(host, depth="stencil8")),
        ("RENDER_ATTACHMENT", (unusable.create_view(), depth)),
        ("another device", targets(host.adapter.request_device_sync())),
    ):
        with pytest.raises(SculptError, match=cause):
            world.draw(*views, camera)
    assert world.height_at((4, 4)) == 2
