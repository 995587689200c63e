# shellcheck shell=bash
source tools/cuda12.sh
need_packages dpkg-dev file libopenmpi-dev
build_in build/package -DCMAKE_INSTALL_PREFIX=/usr
build_cuda12 build/package/lib/tft-cuda12.so
cpack --config build/package/CPackConfig.cmake -B build/package >/dev/null
cp build/package/*.deb build/
ls build/*.deb
