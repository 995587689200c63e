# shellcheck shell=bash
need_packages libcmocka-dev libopenmpi-dev
configure_in build -DTFTD_TESTS=ON -DTFTD_WERROR=ON
timed installing need_test_tools & # while the build has the cores
installer=$!
timed "the build" make_in build || { wait "$installer" && false; }
wait "$installer"
ctest --test-dir build --output-on-failure --parallel 2
build/venv-test/bin/pytest "$@"
