# shellcheck shell=bash
source tools/cuda12.sh
configure_in build/wheel -DCMAKE_C_FLAGS=-DTFTD_NO_LIBARCHIVE
if ! ninja -C build/wheel -t query tft-cuda &>/dev/null; then
    say "the CUDA toolkit and cuDNN were not found"
    exit 1
fi
make_in build/wheel tft tft-cuda
tools/make_bundle.sh build/wheel build/gpu-bundle
build_cuda12 build/gpu-bundle/lib/tft-cuda12.so
say "copy build/gpu-bundle ($(du -sm build/gpu-bundle | cut -f1) MB) to the host, and run its ./check"
