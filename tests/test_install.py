"""An installed copy runs the demo with nothing from the checkout."""

import os
import site
import subprocess
import sys
import sysconfig
import tomllib
import venv
from importlib.metadata import distributions
from pathlib import Path

import pytest
import trimesh
from packaging.requirements import Requirement
from PIL import Image

ROOT = Path(__file__).resolve().parents[1]

# Under a git hook the GIT_ variables would point these commands at the real repository.
ENVIRON = {name: value for name, value in os.environ.items() if not name.startswith(("GIT_", "PYTHONPATH"))}

# A line of a .pth file that starts with "import" runs whenever Python starts.
REPORT_OPENED_FILES = (
    "import sys; sys.addaudithook(lambda event, args: event == 'open' and print('\\nopened', args[0]))\n"
)


def run(*command, cwd):
    done = subprocess.run(command, cwd=cwd, env=ENVIRON, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr
    return done.stdout


def build_options():
    """Builds offline where this environment has the build backend, as one made from the lock file does."""
    requires = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["build-system"]["requires"]
    offline = all(
        any(found.version in wanted.specifier for found in distributions(name=wanted.name))
        for wanted in map(Requirement, requires)
    )
    return ["--no-deps", "--no-cache-dir", *(["--no-index", "--no-build-isolation"] if offline else [])]


def git_url(folder):
    """Commits the working tree, less what git ignores, to a new repository."""
    repository = folder / "sculpt.git"
    run("git", "init", "--bare", repository, cwd=folder)
    git = ["git", f"--git-dir={repository}", f"--work-tree={ROOT}"]
    author = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    run(*git, "add", "--all", cwd=ROOT)
    run(*git, *author, "commit", "--no-gpg-sign", "--no-verify", "--message=Snapshot", cwd=ROOT)
    return f"git+{repository.as_uri()}"


def wheel(folder):
    # Building in the checkout would pick up stale files from its build folder.
    run(sys.executable, "-m", "pip", "wheel", *build_options(), git_url(folder), cwd=folder)
    (built,) = folder.glob("sculpt-*.whl")
    return built


def shaders_in(folder):
    return {path.relative_to(folder) for path in folder.rglob("*.wgsl")}


@pytest.mark.parametrize("make_source", [wheel, git_url])
def test_installed_copy_runs_the_demo_from_another_folder(make_source, tmp_path):
    prefix, source, elsewhere = (tmp_path / name for name in ("venv", "source", "elsewhere"))
    source.mkdir()
    elsewhere.mkdir()
    venv.create(prefix, symlinks=os.name != "nt")
    paths = sysconfig.get_paths("venv", vars={"base": prefix, "platbase": prefix})
    packages, scripts = Path(paths["purelib"]), Path(paths["scripts"])
    # This lends the dependencies but not the editable install: Python skips a lent folder's .pth files.
    (packages / "dependencies.pth").write_text("\n".join(site.getsitepackages()))

    install = [scripts / "python", "-m", "pip", "install", "--ignore-installed", *build_options()]
    run(*install, make_source(source), cwd=source)
    installed = packages / "sculpt"
    assert shaders_in(installed / "shaders") == shaders_in(ROOT / "shaders")

    (packages / "report.pth").write_text(REPORT_OPENED_FILES)
    report = run(scripts / "sculpt", "demo", "--out", "out", cwd=elsewhere).splitlines()
    opened = {Path(line.removeprefix("opened ")) for line in report if line.startswith("opened ")}
    assert any(path.is_relative_to(installed / "cli") for path in opened)
    assert any(path.is_relative_to(installed / "shaders") and path.suffix == ".wgsl" for path in opened)
    assert not [path for path in opened if {ROOT / "sculpt", ROOT / "shaders"} & set(path.parents)]

    assert len(trimesh.load(elsewhere / "out" / "terrain.glb", force="mesh", process=False).faces) > 0
    with Image.open(elsewhere / "out" / "terrain.png") as picture:
        darkest, brightest = picture.convert("L").getextrema()
    assert darkest < brightest
