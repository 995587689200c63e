# shellcheck shell=bash
# The module for CUDA 12, which works with the drivers that Debian ships. Its compiler is in neither
# Debian 12 nor PyPI, so it comes from conda-forge.

# build_cuda12 FILE: puts the module there, or says why there is none.
build_cuda12() {
    local kit=$PWD/build/cuda12-kit conda
    rm -f "$1"
    if [[ ! -x $kit/bin/nvcc ]]; then
        if ! conda=$(command -v micromamba mamba conda | head -1) || [[ -z $conda ]]; then
            say "leaving out the module for CUDA 12, whose compiler needs micromamba, mamba or conda"
            return
        fi
        say "installing CUDA 12's compiler and libraries (2.4 GB) into build/cuda12-kit"
        "$conda" create -y -q -p "$kit" --override-channels -c conda-forge cuda-version=12.8 \
            cuda-nvcc-impl cuda-cudart-dev libcublas-dev 'cudnn>=9,<10' >/dev/null
    fi
    configure_in build/cuda12 -DCUDAToolkit_ROOT="$kit" -DCUDAToolkit_NVCC_EXECUTABLE="$kit/bin/nvcc" \
        -DCUDNN_INCLUDE_DIR="$kit/include" -DCUDNN_LIBRARY="$kit/lib/libcudnn.so.9" -DCMAKE_SKIP_RPATH=ON
    make_in build/cuda12 tft-cuda
    install -Ds build/cuda12/lib/tft-cuda.so "$1"
}
