#!/usr/bin/env bash
# Usage: tools/setup.sh run|test
# Installs what ./run or ./test needs and the machine lacks. $PYTHON picks the interpreter for a new .venv.
set -euo pipefail
cd "$(dirname "$(readlink -f "$0")")/.."
# Standard output belongs to the command that follows, and so does standard input.
exec >&2 </dev/null

# One line for each step that has finished. Without the checkout's own path in it, .venv is not trusted.
ledger=.venv/setup-ledger
checkout="checkout $(pwd -P)"

say() { echo "setup: $*"; }
fail() { say "$*"; exit 1; }
have() { command -v "$1" >/dev/null; }
recorded() { grep -qsxF "$1" "$ledger"; }

# Usage: apt_install WHAT_IS_MISSING PACKAGE...
apt_install() {
    local missing=$1 as_root=(env DEBIAN_FRONTEND=noninteractive)
    shift
    have apt-get || fail "$missing, and there is no apt-get. Install your system's equivalent of: $*"
    if [[ $(id -u) != 0 ]]; then
        have sudo || fail "$missing, and there is no sudo. As root, run: apt-get install $*"
        as_root=(sudo "${as_root[@]}")
    fi
    say "$missing, so installing with apt-get: $*"
    # One unreachable source fails the update, yet the packages may come from another.
    "${as_root[@]}" apt-get update -qq || true
    "${as_root[@]}" apt-get install -y -qq --no-install-recommends "$@" >/dev/null ||
        fail "apt-get failed. As root, run: dpkg --configure -a && apt-get install $*"
}

create_venv() {
    local python=${PYTHON:-python3} version
    local advice="Install Python 3.15 or newer, or set PYTHON to the path of one."
    have "$python" || fail "$python was not found. $advice"
    version=$("$python" -c 'import sys; print("%d.%d" % sys.version_info[:2])')
    "$python" -c 'import sys; sys.exit(sys.version_info < (3, 15))' || fail "$python is $version. $advice"
    "$python" -c 'import ensurepip' 2>/dev/null ||
        apt_install "Python cannot make virtual environments" "python$version-venv"
    say "creating .venv with Python $version"
    rm -rf .venv
    "$python" -m venv .venv
}

pip_install() {
    .venv/bin/python -m pip install --quiet --disable-pip-version-check --no-compile "$@"
}

install_packages() {
    local inputs
    inputs=$(cat pyproject.toml requirements.lock requirements-dev.lock | cksum)
    if ! recorded "$checkout" || [[ ! -x .venv/bin/python ]]; then
        create_venv
    elif recorded "$lock $inputs"; then
        return
    fi
    # An interrupted pip can leave a package that looks whole and is not, so the next run starts afresh.
    rm -f "$ledger"
    say "installing $lock into .venv"
    pip_install --no-deps --requirement "$lock" || fail "pip could not install $lock."
    # With no index, a dependency that the lock lacks is an error rather than an unpinned download.
    pip_install --no-index --no-build-isolation --editable "$project" ||
        fail "pip could not install the project. If its dependencies have changed, run tools/lock.sh."
    # The development lock contains the runtime one.
    printf '%s\n' "$checkout" "requirements.lock $inputs" "$lock $inputs" >"$ledger"
}

# Asks wgpu, since a driver's files can be present with no device behind them.
has_vulkan_device() {
    # Mesa prints errors when this variable is unset.
    XDG_RUNTIME_DIR=${XDG_RUNTIME_DIR:-$PWD/.venv} .venv/bin/python -c '
import wgpu
from wgpu.backends.wgpu_native.extras import set_instance_extras
set_instance_extras(backends=["Vulkan"])
raise SystemExit(not wgpu.gpu.enumerate_adapters_sync())'
}

install_vulkan() {
    recorded vulkan && return
    if ! has_vulkan_device 2>/dev/null; then
        apt_install "No Vulkan device was found" mesa-vulkan-drivers libvulkan1
        has_vulkan_device ||
            fail "There is still no Vulkan device. Is VK_ICD_FILENAMES or VK_DRIVER_FILES hiding the driver?"
    fi
    echo vulkan >>"$ledger"
}

# Khronos's own, for the tests of glTF files. It has no dependencies, so its version pins everything.
install_gltf_validator() {
    local package=gltf-validator@2.0.0-dev.3.10
    have node && have npm && node -e 'process.exit(parseInt(process.versions.node) < 26 ? 1 : 0)' ||
        fail "The tests need Node.js 26 or newer, with npm."
    recorded "$package" && return
    say "installing $package into .venv"
    npm install --prefix .venv --no-save --ignore-scripts --no-audit --no-fund --loglevel error "$package" ||
        fail "npm could not install $package."
    echo "$package" >>"$ledger"
}

# mypy reads the types of the oldest numpy that we allow. Given the overloads of 2.6, it runs for over ten minutes.
install_numpy_types() {
    local package=numpy==2.5.5
    recorded "$package" && return
    pip_install --no-deps --upgrade --target .venv/numpy-types "$package" || fail "pip could not install $package."
    echo "$package" >>"$ledger"
}

case ${1:-} in
    run) lock=requirements.lock project=. ;;
    test) lock=requirements-dev.lock project='.[dev]' ;;
    *) fail "usage: tools/setup.sh run|test" ;;
esac

# A second first run waits, rather than deleting the .venv that this one is filling.
if have flock; then
    exec 9<tools
    flock 9 || true
fi

install_packages
if [[ $(uname) == Linux ]]; then
    install_vulkan
    [[ $1 == run ]] || { have Xvfb && have xdotool; } || apt_install "Xvfb or xdotool was not found" xvfb xauth xdotool
fi
[[ $1 == run ]] || { install_gltf_validator; install_numpy_types; }
