"""Every reading option, through the public API and the commands."""

import inspect
from dataclasses import fields

import numpy as np
import pytest
from typer.testing import CliRunner

from sculpt import SculptWarning, World
from sculpt.cli.main import app
from sculpt.cli.source import Source


def test_options_reach_the_reader_and_assumptions_are_warned_of(tmp_path, hills):
    codes = (hills(30, 70) * 65535).astype(">u2")
    codes.tofile(path := tmp_path / "unity.RAW")
    with pytest.warns(SculptWarning, match="big-endian 16-bit"):
        world = World.from_file(path, 2, (0, 65535), shape=(30, 70), flip_rows=True)
    np.testing.assert_array_equal(world.heights(), codes[::-1])

    options = ["--shape", "30", "70", "--flip-rows", "--byte-order", "big", "--height-unit", "mm"]
    result = CliRunner().invoke(app, ["convert", str(path), str(tmp_path / "a.sculpt"), *options])
    assert result.exit_code == 0, result.output
    np.testing.assert_allclose(World.open(tmp_path / "a.sculpt").heights(), codes[::-1] / 1000, rtol=1e-7)


def test_the_commands_have_every_option():
    assert {item.name for item in fields(Source)} == set(inspect.signature(World.from_file).parameters) - {"path"}
