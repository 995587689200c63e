# shellcheck shell=bash
# What the platform wheel owes to the libraries inside it: their licences, and where their source is.

# By Debian's name for the source. Those with no licence here are the system's, and are not carried.
declare -A licence_of=(
    [chart.js]=MIT [node-chart.js]=MIT [glib2.0]=LGPL-2.1-or-later [jansson]=MIT [pcre2]=BSD-3-Clause
    [sqlite3]=blessing [util-linux]=LGPL-2.1-or-later [xxhash]=BSD-2-Clause [glibc]="" [zlib]=""
)

packages_in() {
    local library
    echo libjs-chart.js
    for library in $(ldd "$1" | grep -oP '=> \K/\S+'); do
        dpkg -S "*/${library##*/}" | grep -v -- -cross | head -1 | cut -d: -f1
    done
}

# copy_first FILE TEXT...: a toolkit keeps its licence in one of several places.
copy_first() {
    local text
    for text in "${@:2}"; do
        if [[ -f $text ]]; then
            install -m 644 "$text" "$1"
            return
        fi
    done
    say "the CUDA toolkit's licence was not found; put it in $2"
    return 1
}

# add_cuda_licences STAGE. Each module has its own toolkit's runtime linked into it.
add_cuda_licences() {
    local package toolkit
    if [[ -f $1/tftd/lib/tft-cuda12.so ]]; then # conda leaves a package's licence in its cache
        package=$(grep -ohP '"extracted_package_dir": "\K[^"]+' build/cuda12-kit/conda-meta/cuda-cudart-static_*.json)
        copy_first "$1/licenses/tft-cuda12.EULA" build/cuda12-kit/EULA.txt "$package/info/licenses/LICENSE"
    fi
    if [[ -f $1/tftd/lib/tft-cuda.so ]]; then # from NVIDIA's installer, or from its wheels
        toolkit=$(dirname "$(grep -oP '^CUDAToolkit_BIN_DIR:\w+=\K.*' build/wheel/CMakeCache.txt)")
        copy_first "$1/licenses/tft-cuda.EULA" "$toolkit/EULA.txt" \
            "$toolkit"/dist-info/nvidia_cuda_runtime*/licenses/License.txt
    fi
}

# add_licences STAGE. Debian's copyright files only point to the common licences, so those come too.
add_licences() {
    local folder=$1/licenses licences=(Apache-2.0) package source version common
    mkdir -p "$folder"
    cp packaging/wheel-notice "$folder/NOTICE"
    for package in $(packages_in "$1/tftd/bin/tft" | sort -u); do
        read -r source version < <(dpkg-query -W -f '${source:Package} ${source:Version}\n' "$package")
        if [[ ! -v licence_of[$source] ]]; then
            say "the licence of $source is not known; add it to tools/wheel_licences.sh"
            return 1
        fi
        [[ ${licence_of[$source]} ]] || continue
        licences+=("${licence_of[$source]}")
        cp "/usr/share/doc/$package/copyright" "$folder/$package"
        echo "$package, ${licence_of[$source]}: $source $version" >>"$folder/NOTICE"
    done
    for common in /usr/share/common-licenses/*; do
        if grep -qrE "$common([^-.0-9]|\.?$|\.[^0-9])" "$folder"; then
            cp "$common" "$folder"
        fi
    done
    if [[ -d $1/tftd/lib ]]; then
        add_cuda_licences "$1"
        licences+=(LicenseRef-NVIDIA-CUDA-EULA)
    fi
    sed -i -e "s/^license = .*/license = \"$(printf '%s\n' "${licences[@]}" | sort -u | xargs | sed 's/ / AND /g')\"/" \
        -e 's|^license-files = .*|license-files = ["LICENSE", "licenses/*"]|' "$1/pyproject.toml"
}
