"""The world file: what it keeps, and what it refuses."""

import json
import shutil
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
import xxhash
import zstandard

from sculpt import Add, Asset, Carve, Look, Raise, SculptError, SculptWarning, World
from sculpt.history import contents, database
from tests.meshes import assert_closed, assert_same
from tests.worlds import assert_copies_agree, caverns, names_in, rolling

SAMPLES = Path(__file__).parent / "worlds"


@pytest.fixture
def file(tmp_path):
    return tmp_path / "a 100% 'odd' näme?#.sculpt"


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    world, file = World.from_heights(rolling()), tmp_path_factory.mktemp("saved") / "a.sculpt"
    world.apply(Carve(6), (30, 30)), world.apply(Raise(9), (40, 40)), world.apply(Raise(9), (100, 100))
    world.save(file)
    return file, world.digest()


def rows_of(file):
    with closing(sqlite3.connect(file)) as connection:
        return {
            (table, *row)
            for table in database.TABLES
            for row in connection.execute(f"SELECT id, checksum FROM {table}")
        }


def forge(file, table, number, change):
    """Rewrites a row as docs/world-file.md says, with checksums that are right."""

    def put(table, number, data):
        seed = xxhash.xxh3_64_intdigest(f"{table} {number}".encode())
        connection.execute(
            f"REPLACE INTO {table} VALUES (?, ?, ?)", (number, xxhash.xxh3_64_intdigest(data, seed) >> 1, data)
        )

    def get(table, number):
        return connection.execute(f"SELECT data FROM {table} WHERE id = ?", (number,)).fetchone()[0]

    with closing(sqlite3.connect(file)) as connection, connection:
        put(table, number, change(get(table, number)))
        sums = [
            value for name in database.TABLES[1:] for (value,) in connection.execute(f"SELECT checksum FROM {name}")
        ]
        put("world", 0, with_values(total=sum(sums) % 2**63)(get("world", 0)))


def with_values(**values):
    return lambda blob: zstandard.compress(json.dumps(json.loads(zstandard.decompress(blob)) | values).encode())


def test_every_format_version_has_a_sample():
    assert sorted(path.stem for path in SAMPLES.glob("*.sculpt")) == [
        f"version_{n + 1}" for n in range(database.VERSION)
    ]


@pytest.mark.parametrize("sample", sorted(SAMPLES.glob("*.sculpt")), ids=lambda path: path.stem)
def test_a_file_of_every_version_opens_whole(sample, file):
    expected = np.load(sample.with_suffix(".npz"))
    world = World.open(shutil.copy(sample, file))
    assert (world.shape, world.cell_size, world.digest()) == ((20, 140), 2, expected["digest"])
    assert [type(step.brush).__name__ for step in world.history] == ["Raise", "Add", "Flatten"]
    assert world.history[0].repeats == (0,) and world.distance((30, 40, 20)) > 0
    np.testing.assert_allclose(world.replay().heights(), world.heights(), atol=0.01)
    assert sum(iter(world.undo, False)) == 3
    for heights in expected["heights"]:
        np.testing.assert_allclose(world.heights(), heights, atol=0.001)
        assert_closed(world.mesh(closed=True))
        world.redo()
    assert len(world.history) == 5
    world.save(file)
    assert World.open(file).digest() == world.digest()


def test_a_world_comes_back_as_it_looked(file):
    world = caverns()
    world.volume_budget, world.look = 0, Look(snow_line=40, sun_azimuth=200)
    world.map.set(sea_level=30)
    world.apply(Add(40), (128, 150, 128))
    world.save(file)
    again = World.open(file)
    assert_same(again.mesh(), world.mesh())
    assert_copies_agree(again)
    np.testing.assert_array_equal(again.render(size=(96, 64)), world.render(size=(96, 64)))
    assert again.history == world.history and names_in(file.parent) == [file.name]


def test_notes_and_the_georeference_are_kept(data, file):
    with pytest.warns(SculptWarning):
        world = World.from_file(data / "geotiff/usgs_lzw_pred3_tiled.tif")
    world.save(file)
    again = World.open(file)
    assert again.notes == world.notes != () and again.from_geo(10, 40) == world.from_geo(
        10, 40
    ) == again.replay().from_geo(10, 40)


def test_a_save_writes_only_what_changed(file):
    world = caverns((513, 513))
    world.save(file)
    for reopened in (False, True):
        world = World.open(file) if reopened else world
        before, inode = rows_of(file), file.stat().st_ino
        world.save(file)
        assert [row[0] for row in rows_of(file) - before] == ["world"]
        world.apply(Raise(9), (420, 420 + 64 * reopened))
        assert not world.is_saved
        written, real = [], database.write_row
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(database, "write_row", lambda *row, out=written, real=real: out.append(row[1]) or real(*row))
            world.save(file)
        assert sorted(written) == ["base_tiles", "patches", "steps", "tiles", "world"] and file.stat().st_ino == inode
        assert world.is_saved and World.open(file).digest() == world.digest()
    assert world.undo() and not world.is_saved and world.redo() and world.is_saved


def test_without_history_the_file_is_the_start_of_a_new_one(file):
    world = caverns()
    world.save(file)
    size = file.stat().st_size
    world.save(file, history=False)
    again = World.open(file)
    assert file.stat().st_size < size and (again.history, again.undo()) == ([], False)
    assert again.digest() == world.digest() == again.replay().digest()
    again.apply(Carve(9), (100, 110)), again.apply(Raise(30, 5), (120, 120))
    again.save(file)
    last = World.open(file)
    assert last.replay().digest() == again.digest() and last.replay([]).digest() == world.digest()
    assert world.undo()


def test_past_the_limit_the_oldest_steps_stay_in_the_history_but_cannot_be_undone(file, monkeypatch):
    monkeypatch.setattr(contents, "MOST_PATCH_BYTES", 50_000)
    world, digests = World.from_heights(rolling()), []
    for _ in range(9):
        digests.append(world.digest())
        world.apply(Raise(9), (30, 30))
        world.save(file)
    again = World.open(file)
    assert len(again.history) == 9 and again.replay().digest() == world.digest()
    undone = sum(iter(again.undo, False))
    assert 2 <= undone <= 4 and again.digest() == digests[-undone]
    assert sum(iter(world.undo, False)) == 9
    world.save(file)
    assert sum(iter(World.open(file).redo, False)) == undone


def test_an_open_world_needs_its_file_no_longer(saved, file):
    world = World.open(shutil.copy(saved[0], file))
    file.unlink()
    assert sum(iter(world.undo, False)) == sum(iter(world.redo, False)) == 3
    world.save(file)
    assert World.open(file).digest() == saved[1]


@pytest.mark.parametrize("how", ["a later save", "another world", "junk"])
def test_a_file_that_something_else_has_changed_is_not_mixed_with(saved, file, how):
    mine = World.open(shutil.copy(saved[0], file))
    other = World.open(file) if how == "a later save" else World.from_heights(rolling(seed=5))
    other.apply(Carve(5), (130, 20))
    other.save(file) if how != "junk" else file.write_bytes(b"junk" * 999)
    theirs = file.read_bytes()
    mine.apply(Raise(9), (20, 130))
    for _ in range(2):
        with pytest.raises(SculptError, match=r"changed by something else.*overwrite=True"):
            mine.save(file)
        mine.save(file.with_name("backup.sculpt"))
    assert file.read_bytes() == theirs
    mine.save(file, overwrite=True)
    assert World.open(file).digest() == mine.digest() == World.open(file).replay().digest()


def test_one_thread_can_open_what_another_is_saving(saved, file):
    world = World.open(shutil.copy(saved[0], file))
    with ThreadPoolExecutor(1) as pool:
        opened = pool.map(lambda _: len(World.open(file).history), range(10))
        for _ in range(10):
            world.undo() or world.redo()
            world.save(file)
        assert set(opened) <= {0, 1, 2, 3}


def test_saving_mends_a_file_that_was_damaged_since_it_was_read(saved, file):
    world = World.open(shutil.copy(saved[0], file))
    with closing(sqlite3.connect(file)) as connection, connection:
        connection.execute("DELETE FROM tiles WHERE id = 8")
    world.save(file)
    assert World.open(file).digest() == saved[1]


def test_saving_mends_damage_that_reading_never_met(saved, file):
    whole = saved[0].read_bytes()
    file.write_bytes(whole[:32] + (10**6).to_bytes(4) + (5).to_bytes(4) + whole[40:])  # Its list of free pages.
    world = World.open(file)
    world.apply(Raise(99), (70, 70))
    world.save(file)
    assert World.open(file).digest() == world.digest()


def test_an_asset_under_another_key_is_refused(file):
    world = World.from_heights(np.zeros((9, 9)))
    world.set_heights(np.ones((3, 3)))
    world.save(file)
    (key,) = [number for table, number, _ in rows_of(file) if table == "assets"]
    forge(file, "assets", key, lambda _: Asset(np.zeros((3, 3))).to_bytes())
    with pytest.raises(SculptError, match="its key names"):
        World.open(file)


def test_a_link_is_saved_through_and_permissions_stay(saved, file):
    shutil.copy(saved[0], file).chmod(0o640)
    (link := file.with_name("link.sculpt")).symlink_to(file)
    World.from_heights(np.zeros((9, 9))).save(link)
    assert link.is_symlink() and World.open(file).shape == (9, 9) and file.stat().st_mode & 0o777 == 0o640


def test_a_file_cut_anywhere_says_so(saved, file):
    whole = saved[0].read_bytes()
    for length in (1, 15, 99, 100, 4096, 5000, len(whole) // 2, len(whole) - 4096, len(whole) - 1):
        file.write_bytes(whole[:length])
        with pytest.raises(SculptError, match="cut short"):
            World.open(file)


def test_a_flipped_bit_anywhere_is_refused_or_harmless(saved, file):
    whole, rng, refused = saved[0].read_bytes(), np.random.default_rng(0), 0
    for at in [*range(0, 120, 3), *rng.integers(0, 49152, 80), *rng.integers(0, len(whole), 120)]:
        file.write_bytes(whole[:at] + bytes([whole[at] ^ 1 << rng.integers(8)]) + whole[at + 1 :])
        try:
            world = World.open(file)
        except SculptError as error:
            assert str(error).startswith("cannot read")
            refused += 1
        else:
            assert world.digest() == saved[1] and sum(iter(world.undo, False)) == 3, at
    assert refused > 100


@pytest.mark.parametrize(
    ("cause", "statement"),
    [
        ("newer format version 2.*upgrade", "PRAGMA user_version = 2"),
        ("another program's", "PRAGMA application_id = 7"),
        ("tables are not", "CREATE TRIGGER t AFTER INSERT ON tiles BEGIN DELETE FROM steps; END"),
        (
            "tables are not",
            "DROP TABLE steps; CREATE VIEW steps AS "
            "WITH RECURSIVE r(id) AS (SELECT 1 UNION ALL SELECT id FROM r) SELECT * FROM r",
        ),
        ("tiles for another size", "DELETE FROM tiles WHERE id = 3"),
        ("rows are missing", "DELETE FROM base_tiles WHERE id = 0"),
        ("rows are missing", "DELETE FROM columns"),
        ("damaged", "DELETE FROM chunks"),
        ("damaged", "DELETE FROM steps WHERE id = 1"),
        ("damaged", "DELETE FROM world"),
        (
            "row 1 of its tiles fails",
            "UPDATE tiles SET (checksum, data) = (SELECT checksum, data FROM tiles WHERE id = 0) WHERE id = 1",
        ),
        ("fails its checksum", "UPDATE patches SET data = 'text'"),
    ],
)
def test_a_tampered_database_names_the_cause(saved, file, cause, statement):
    with closing(sqlite3.connect(shutil.copy(saved[0], file))) as connection:
        connection.executescript(statement)
    with pytest.raises(SculptError, match=cause):
        World.open(file)


def bomb(_):
    """A frame that declares a terabyte."""
    return b"\x28\xb5\x2f\xfd\xe0" + (1 << 40).to_bytes(8, "little") + b"\x01\x00\x00"


@pytest.mark.parametrize(
    ("cause", "table", "number", "change"),
    [
        ("2 to 65537 samples", "world", 0, with_values(shape=[10**9, 10**9])),
        ("declares 65,537 x 65,537", "world", 0, with_values(shape=[65537, 65537])),
        ("cell_size", "world", 0, with_values(cell_size=0)),
        ("do not match its history", "world", 0, with_values(position=10**9)),
        ("georeference", "world", 0, with_values(georeference={"crs": 1})),
        ("fog", "world", 0, with_values(look={"fog": -1})),
        ("declares a size of 1,099,511,627,776", "tiles", 0, bomb),
        ("declares a size", "chunks", 2048, bomb),
        ("declares a size", "steps", 0, bomb),
        ("finite", "tiles", 0, lambda _: zstandard.compress(b"\xff" * 68 * 68 * 4)),
        ("not distances", "chunks", 2048, lambda blob: zstandard.compress(b"\xff" * len(zstandard.decompress(blob)))),
        ("not valid", "chunks", 2048, lambda blob: blob[:-99]),
        ("cy must be", "columns", 0, with_values(chunks=[[10**12, "air"], [0, "samples"]])),
        ("step 0", "steps", 0, with_values(brush="__import__")),
        ("radius", "steps", 0, with_values(settings={"radius": -1})),
    ],
)
def test_absurd_values_with_sound_checksums_are_refused_at_once(saved, file, cause, table, number, change):
    forge(shutil.copy(saved[0], file), table, number, change)
    start = time.process_time()
    with pytest.raises(SculptError, match=cause):
        World.open(file)
    assert time.process_time() - start < 1


@pytest.mark.parametrize(
    "record",
    [
        ["tile", 99, 0, 0],
        ["part", 2, 0, 2, 0, 0, 0, 4, 4, 4, 0],
        ["column", 2, 2, None, 0],
        ["chunk", 2, 0, 2, "air", 0],
        7,
    ],
)
def test_a_stored_patch_that_makes_no_sense_fails_its_undo_and_changes_nothing(saved, file, record):
    index = json.dumps({"reach": 0, "records": [record]}).encode()
    forge(shutil.copy(saved[0], file), "patches", 2 << 20, lambda _: len(index).to_bytes(4, "little") + index)
    world = World.open(file)
    with pytest.raises(SculptError, match="stored undo step"):
        world.undo()
    assert world.digest() == saved[1] and len(world.history) == 3


def test_other_files_and_bad_paths(tmp_path, file):
    world = World.from_heights(np.zeros((9, 9)))
    world.render(tmp_path / "a.png", size=(8, 8))
    (tmp_path / "folder.sculpt").mkdir(), file.touch()
    for cause, action in (
        ("not a sculpt world.*from_file", lambda: World.open(tmp_path / "a.png")),
        ("no such", lambda: World.open(tmp_path / "none.sculpt")),
        ("empty", lambda: World.open(file)),
        ("a folder", lambda: World.open(tmp_path / "folder.sculpt")),
        ("file name", lambda: World.open(None)),
        ("World.open", lambda: World.from_file(file)),
        ("must end in", lambda: world.save(tmp_path / "a.png")),
        ("cannot write", lambda: world.save(tmp_path / "folder.sculpt")),
        ("cannot write", lambda: world.save(tmp_path / "a.png" / "b.sculpt")),
        ("save the world", lambda: setattr(world, "journal", True)),
    ):
        with pytest.raises(SculptError, match=cause):
            action()
    world.save(file)
    assert World.open(file).shape == (9, 9)
