# shellcheck shell=bash
# Installing and building, for ./run.

say() {
    echo "run: $*" >&2
}

# timed WHAT COMMAND...
timed() {
    local started=$SECONDS
    "${@:2}"
    say "$1 took $((SECONDS - started)) s"
}

as_root() {
    if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

update_package_lists() {
    if [[ -z ${lists_are_fresh:-} ]]; then
        as_root apt-get update -qq
        lists_are_fresh=yes
    fi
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
        update_package_lists
        as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-remove \
            --no-install-recommends -o DPkg::Lock::Timeout=600 "${missing[@]}" >/dev/null
    fi
}

# need_python NAME: makes build/venv-NAME hold tools/requirements-NAME.txt.
need_python() {
    local wanted=tools/requirements-$1.txt folder=build/venv-$1
    need_packages python3 python3-venv
    if ! cmp -s "$wanted" "$folder/installed.txt"; then
        say "installing $wanted into $folder"
        python3 -m venv --clear "$folder"
        "$folder/bin/pip" install -q --disable-pip-version-check -r "$wanted"
        cp "$wanted" "$folder/installed.txt"
    fi
}

need_compiler() {
    need_packages gcc g++ libc6-dev cmake ninja-build pkg-config tzdata libuv1-dev libsqlite3-dev \
        libjansson-dev libmicrohttpd-dev libcurl4-openssl-dev libsystemd-dev \
        libarchive-dev libxxhash-dev libsmartcols-dev libglib2.0-dev zlib1g-dev libjs-chart.js
    if [[ ! -e /usr/share/zoneinfo/US/Eastern ]]; then # newer systems keep old names apart
        need_packages tzdata-legacy
    fi
}

# Only unpacked, since installing Prometheus would start a server.
need_prometheus() {
    local folder=build/prometheus package
    if [[ -x $folder/usr/bin/promtool ]]; then
        return
    fi
    say "unpacking Prometheus into $folder"
    mkdir -p "$folder"
    update_package_lists
    for package in $(apt-cache pkgnames prom | grep -xE 'prometheus|promtool'); do
        (cd "$folder" && apt-get download -qq "$package" 2>/dev/null && dpkg -x "$package"_*.deb .)
    done
}

need_test_tools() {
    need_packages libcmocka-dev libopenmpi-dev openmpi-bin systemd faketime sqlite3 chromium \
        chromium-driver iproute2 procps git
    if [[ $(uname -m) == x86_64 ]]; then
        need_packages qemu-user gcc-aarch64-linux-gnu libc6-dev-arm64-cross
    fi
    need_prometheus
    need_python test
}

# configure_in FOLDER [CMAKE OPTION...]. CUDAARCHS, such as 90, narrows the GPUs to build for.
configure_in() {
    local architectures=-UCMAKE_CUDA_ARCHITECTURES
    if [[ -n ${CUDAARCHS:-} ]]; then
        architectures=-DCMAKE_CUDA_ARCHITECTURES=$CUDAARCHS
    fi
    need_compiler
    cmake -S . -B "$1" -G Ninja --log-level=WARNING --no-warn-unused-cli "$architectures" \
        "${@:2}" >/dev/null
}

# make_in FOLDER [TARGET...]
make_in() {
    say "building in $1"
    if ! NINJA_STATUS="" ninja -C "$1" "${@:2}" >"$1/ninja.txt"; then
        grep -v "^Building\|^Linking" "$1/ninja.txt" >&2
        return 1
    fi
}

# build_in FOLDER [CMAKE OPTION...]
build_in() {
    configure_in "$@"
    make_in "$1"
}

build() {
    build_in build
}
