#!/usr/bin/env bash
# Usage: tools/lock.sh [UV PIP COMPILE ARGS]
# Remakes both lock files from pyproject.toml, with uv. Pins that still fit are kept unless you pass --upgrade.
set -euo pipefail
cd "$(dirname "$(readlink -f "$0")")/.."

if ! command -v uv >/dev/null; then
    echo "tools/lock.sh needs uv on the PATH: pip install uv" >&2
    exit 1
fi

# The build backend is locked too, so that installing the project fetches nothing unpinned.
backend=$("${PYTHON:-python3}" -c '
import tomllib
print(*tomllib.load(open("pyproject.toml", "rb"))["build-system"]["requires"], sep="\n")')

compile() {
    uv pip compile pyproject.toml - --quiet --universal --python-version 3.15 --no-annotate \
        --custom-compile-command tools/lock.sh "$@" <<<"$backend"
}

compile --extra dev --output-file requirements-dev.lock "$@"
# The constraint makes ./run use the very versions that ./test tests.
compile --constraint requirements-dev.lock --output-file requirements.lock "$@"
