# shellcheck shell=bash
# Installing and building, for ./run.

say() {
    echo "run: $*" >&2
}

as_root() {
    if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

need_packages() {
    local missing=() package
    if ! command -v dpkg-query >/dev/null; then
        say "this is not Debian, so make sure that you have the like of: $*"
        return
    fi
    for package; do
        dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' || missing+=("$package")
    done
    if ((${#missing[@]})); then
        say "installing ${missing[*]}"
        as_root apt-get update -qq
        as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-remove --no-install-recommends \
            "${missing[@]}" >/dev/null
    fi
}

# need_python NAME: makes build/venv-NAME hold tools/requirements-NAME.txt.
need_python() {
    local wanted=tools/requirements-$1.txt folder=build/venv-$1
    need_packages python3 python3-venv
    if ! cmp -s "$wanted" "$folder/installed.txt"; then
        say "installing $wanted into $folder"
        python3 -m venv "$folder"
        "$folder/bin/pip" install -q --disable-pip-version-check -r "$wanted"
        cp "$wanted" "$folder/installed.txt"
    fi
}

need_compiler() {
    need_packages gcc g++ libc6-dev cmake ninja-build pkg-config tzdata libuv1-dev libsqlite3-dev \
        libjansson-dev libmicrohttpd-dev libcurl4-openssl-dev libsystemd-dev libcsv-dev \
        libarchive-dev libxxhash-dev libsmartcols-dev libglib2.0-dev zlib1g-dev libjs-chart.js
}

# Only unpacked, since installing Prometheus would start a server.
need_prometheus() {
    local folder=build/prometheus package
    if [[ -x $folder/usr/bin/promtool ]]; then
        return
    fi
    say "unpacking Prometheus into $folder"
    mkdir -p "$folder"
    as_root apt-get update -qq
    for package in $(apt-cache pkgnames prom | grep -xE 'prometheus|promtool'); do
        (cd "$folder" && apt-get download -qq "$package" 2>/dev/null && dpkg -x "$package"_*.deb .)
    done
}

need_test_tools() {
    need_packages libcmocka-dev libopenmpi-dev openmpi-bin systemd faketime chromium \
        chromium-driver iproute2 procps git
    if [[ $(uname -m) == x86_64 ]]; then
        need_packages qemu-user gcc-aarch64-linux-gnu libc6-dev-arm64-cross
    fi
    need_prometheus
    need_python test
}

# build_in FOLDER [CMAKE OPTION...]
build_in() {
    need_compiler
    say "building in $1"
    cmake -S . -B "$1" -G Ninja --log-level=WARNING "${@:2}" >/dev/null
    NINJA_STATUS="" ninja -C "$1" >"$1/ninja.txt" || { grep -v "^Building\|^Linking" "$1/ninja.txt" >&2 && false; }
}

build() {
    build_in build
}
