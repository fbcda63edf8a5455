# Sourced by the other scripts: installs what they need, and builds. All of its output goes to stderr.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
dev_cache=${XDG_CACHE_HOME:-$HOME/.cache}/rwheel-dev
tools=$dev_cache/tools/bin

ctest_options=(--output-on-failure -j "$(nproc)" --timeout 600)

build_packages=(
    g++ cmake ninja-build ccache pkg-config ca-certificates python3 git
    libcurl4-openssl-dev libssl-dev libzip-dev libarchive-dev libisal-dev libdeflate-dev zlib1g-dev libsimdjson-dev
    tao-pegtl-dev libfmt-dev libtomlplusplus-dev libutfcpp-dev libyaml-dev libzstd-dev catch2
)

# Installs those of the named Debian packages that are missing.
need_packages() {
    if ! command -v dpkg-query >/dev/null; then
        echo "This is not Debian: install your system's equivalents of these first: $*" >&2
        return
    fi
    local installed
    installed=$(dpkg-query -W -f '${db:Status-Status}\n' "$@" 2>/dev/null | grep -cx installed || true)
    [ "$installed" -ge $# ] && return
    # A build under pip must not change the system.
    if [ -n "${RWHEEL_INSTALL_NOTHING:-}" ]; then
        echo "Some of these Debian packages are missing; scripts/run installs them: $*" >&2
        exit 1
    fi
    local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300)
    [ "$(id -u)" = 0 ] || apt=(sudo "${apt[@]}")
    echo "Installing $*" >&2
    "${apt[@]}" update >&2 || echo "Some package lists could not be updated; trying with the rest" >&2
    "${apt[@]}" install -y --no-install-recommends "$@" >&2 </dev/null
}

# Keeps the Python tools of scripts/tools.txt in a venv outside the checkout.
need_tools() {
    cmp -s "$root/scripts/tools.txt" "$dev_cache/tools/tools.txt" && "$tools/python" -c '' && return
    need_packages python3 python3-venv python3-dev
    python3 -m venv --clear "$dev_cache/tools" >&2
    "$tools/python" -m pip install --quiet -r "$root/scripts/tools.txt" >&2
    cp "$root/scripts/tools.txt" "$dev_cache/tools/tools.txt"
}

# Makes the folder $1 with the packages that follow.
from_conda_forge() {
    if ! command -v micromamba >/dev/null; then
        echo "${*: -1} comes from conda-forge: install micromamba (https://mamba.readthedocs.io) first" >&2
        exit 1
    fi
    micromamba create --quiet --yes --override-channels --channel conda-forge --prefix "$@" >&2
}

# Prints the CMake settings that link the libraries of the system $1 statically.
static_settings() {
    local libraries
    libraries=$("$root/scripts/libraries" "$1") || return
    printf '%s\n' "--toolchain=$root/cmake/toolchains/$1.cmake" "-DRWHEEL_LIBRARIES=$libraries"
}

# Configures the current folder as the build that its name says.
configure() {
    local flags='-O2 -DNDEBUG' static= settings=()
    need_packages "${build_packages[@]}"
    case ${PWD##*/} in
    build | build-warnings)
        static=$(static_settings linux) ||
            echo "Linking the system's shared libraries instead, with which rwheel starts more slowly" >&2
        ;;
    build-windows) static=$(static_settings windows) settings=(-DRWHEEL_TESTS=OFF) ;;
    build-windows-tests) static=$(static_settings windows) flags=-O0 settings=(-DRWHEEL_WERROR=ON) ;;
    build-sanitized | build-fuzz)
        need_packages clang-22 libclang-rt-22-dev
        flags='-gline-tables-only -fsanitize=address,undefined -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS'
        # clang reports one inside the std::stable_sort of GCC 12.
        flags+=' -Wno-deprecated-declarations'
        settings=(-DCMAKE_CXX_COMPILER=clang++-22 -DRWHEEL_FUZZ=ON -DRWHEEL_WERROR=ON)
        ;;&
    build-fuzz) flags+=' -O1 -fsanitize=fuzzer-no-link' ;;
    build-threads) flags='-O0 -g1 -fsanitize=thread' settings=(-DRWHEEL_TESTS=OFF) ;;
    esac
    [ -z "$static" ] || mapfile -t -O ${#settings[@]} settings <<<"$static"
    echo "Building rwheel; the first build takes some minutes" >&2
    cmake -S .. -B . -G Ninja -DCMAKE_BUILD_TYPE=Release -DCMAKE_CXX_FLAGS_RELEASE="$flags" \
        -DCMAKE_CXX_COMPILER_LAUNCHER=ccache "${settings[@]}" >configure.log
}

# Builds the named targets, or all of them, in the folder $1. It is silent when there is nothing to do.
build_in() (
    export CCACHE_BASEDIR=$root CCACHE_NOHASHDIR=1
    mkdir -p "$root/$1"
    cd "$root/$1"
    shift
    flock 9
    [ -f build.ninja ] || configure
    if [ -t 2 ]; then
        ninja -j "$(nproc)" "$@" | { grep -v '^ninja: no work\|Re-checking globbed' || true; }
    elif ! ninja -j "$(nproc)" "$@" >build.log 2>&1; then
        cat build.log
        return 1
    fi >&2
) 9<"$root/CMakeLists.txt"

build() { build_in build "$@"; }
