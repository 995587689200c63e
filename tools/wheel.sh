# shellcheck shell=bash
# Two wheels: the pure one, and the same with tft, its libraries and its CUDA modules inside.
source tools/cuda12.sh
source tools/wheel_licences.sh
need_python wheel
tools=$PWD/build/venv-wheel/bin
stage=build/wheel-stage
rm -rf "$stage" build/wheels
cp -rL python "$stage"
"$tools/pip" wheel -q --disable-pip-version-check --no-deps -w build/wheels "./$stage"

# libarchive would bring 38 MB, and need a newer C library than all the rest.
configure_in build/wheel -DCMAKE_C_FLAGS=-DTFTD_NO_LIBARCHIVE
make_in build/wheel tft
install -Ds build/wheel/bin/tft "$stage/tftd/bin/tft"
build_cuda12 "$stage/tftd/lib/tft-cuda12.so"
if ninja -C build/wheel -t query tft-cuda &>/dev/null; then
    make_in build/wheel tft-cuda
    install -Ds build/wheel/lib/tft-cuda.so "$stage/tftd/lib/tft-cuda.so"
fi
add_licences "$stage"

# auditwheel expects GLib on every system, but a small one lacks it. Under its full name it is carried.
glib=$(readlink -f "$(ldd build/wheel/bin/tft | grep -oP '/\S+/libglib\S+')")
find "$stage"/tftd/ -type f \( -name tft -o -name '*.so' \) -exec "$tools/patchelf" --remove-rpath {} \; \
    -exec "$tools/patchelf" --replace-needed libglib-2.0.so.0 "${glib##*/}" {} \;

"$tools/pip" wheel -q --disable-pip-version-check --no-deps -w "$stage/out" "./$stage"
"$tools/wheel" tags --remove --platform-tag "linux_$(uname -m)" "$stage"/out/*.whl >/dev/null
PATH=$tools:$PATH auditwheel repair --exclude 'libcublas*' --exclude 'libcudnn*' \
    -w "$stage/repaired" "$stage"/out/*.whl 2>"$stage/repair.txt" || { cat "$stage/repair.txt" >&2 && false; }

# The modules look in NVIDIA's own wheels first. auditwheel would drop a path that leaves this one.
"$tools/wheel" unpack -d "$stage/unpacked" "$stage"/repaired/*.whl >/dev/null
# shellcheck disable=SC2016
nvidia='$ORIGIN/../../nvidia'
find "$stage/unpacked" -name 'tft-cuda*.so' -exec "$tools/patchelf" --force-rpath \
    --add-rpath "$nvidia/cudnn/lib:$nvidia/cublas/lib:$nvidia/cu13/lib" {} \;
"$tools/wheel" pack -d build/wheels "$stage"/unpacked/* >/dev/null
ls build/wheels/*.whl
