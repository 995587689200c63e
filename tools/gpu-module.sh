# shellcheck shell=bash
# The module alone, for one architecture, in a build folder of its own so that only changed kernels
# are compiled again.
[[ -d build/gpu-bundle ]] || { say "there is no bundle yet; make it with ./run gpu-bundle" && exit 1; }
need_compiler
cmake -S . -B build/gpu-module -G Ninja --log-level=WARNING -DCMAKE_CUDA_ARCHITECTURES="${1:-90}-real" >/dev/null
ninja -C build/gpu-module tft-cuda >&2
strip -o build/gpu-bundle/lib/tft-cuda.so build/gpu-module/lib/tft-cuda.so
rm -f build/gpu-bundle/lib/tft-cuda12.so # which would be tried first
say "build/gpu-bundle has the new module, for sm_${1:-90} only"
