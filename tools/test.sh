# shellcheck shell=bash
timed installing need_test_tools
timed "the build" build_in build -DTFTD_TESTS=ON -DTFTD_WERROR=ON
ctest --test-dir build --output-on-failure --parallel 2
build/venv-test/bin/pytest "$@"
