# shellcheck shell=bash
# Two wheels: the pure one, and the same with tft and its libraries inside.
need_python wheel
build
tools=$PWD/build/venv-wheel/bin
stage=build/wheel-stage
rm -rf "$stage" build/wheels
cp -rL python "$stage"
"$tools/pip" wheel -q --disable-pip-version-check --no-deps -w build/wheels "./$stage"

carried=$stage/tftd/bin
install -Ds build/bin/tft "$carried/tft"
cp LICENSE "$carried"
for library in $(ldd build/bin/tft | grep -oP '=> \K/\S+'); do
    package=$(dpkg -S "*/${library##*/}" | grep -v -- -cross | head -1 | cut -d: -f1)
    install -Dm644 "/usr/share/doc/$package/copyright" "$carried/licenses/$package"
done

# auditwheel expects GLib on every system, but a small one lacks it.
cp "$(ldd build/bin/tft | grep -oP '/\S+/libglib\S+')" "$carried/libglib-carried.so"
"$tools/patchelf" --set-soname libglib-carried.so "$carried/libglib-carried.so"
"$tools/patchelf" --replace-needed libglib-2.0.so.0 libglib-carried.so "$carried/tft"
# shellcheck disable=SC2016
"$tools/patchelf" --set-rpath '$ORIGIN' "$carried/tft"

"$tools/pip" wheel -q --disable-pip-version-check --no-deps -w "$stage/out" "./$stage"
"$tools/wheel" tags --remove --platform-tag "linux_$(uname -m)" "$stage"/out/*.whl >/dev/null
PATH=$tools:$PATH auditwheel repair -w build/wheels "$stage"/out/*.whl 2>"$stage/repair.txt" ||
    { cat "$stage/repair.txt" >&2 && false; }
ls build/wheels/*.whl
