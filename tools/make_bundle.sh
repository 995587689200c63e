#!/bin/bash
# make_bundle.sh BUILD FOLDER: the programs with every library but NVIDIA's and the C library.
set -euo pipefail
source=$(dirname "$(readlink -f "$0")")/..
rm -rf "$2"
mkdir -p "$2"/{bin,lib/private,golden}
strip -o "$2/bin/tft" "$1/bin/tft"
strip -o "$2/lib/tft-cuda.so" "$1/lib/tft-cuda.so"
ldd "$1/bin/tft" | awk '$3 ~ /^\// && $1 !~ /^lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+)\.so/ { print $3 }' |
    while read -r library; do
        # ICU's 30 MB of tables serve only libarchive's XML formats, which are never read.
        [[ $library != *libicudata* ]] || {
            version=${library##*.so.}
            echo "char icudt${version}_dat[64];" | cc -shared -x c - -o "$2/lib/private/${library##*/}"
            continue
        }
        cp -L "$library" "$2/lib/private"
    done
cp "$source"/bench/{gpu_check,gpu_parts,torch_tft,common}.py "$source/data/example/"* "$2"
cp "$source"/tests/model/golden/*.safetensors "$2/golden"
cp "$source/tests/model/compare.py" "$2"
cat >"$2/check" <<'END'
#!/bin/sh
exec python3 -B "$(dirname "$0")/gpu_check.py" "$@"
END
chmod +x "$2/check"
