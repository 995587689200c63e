# shellcheck shell=bash
need_test_tools
need_python peers
timed "the build" build_in build -DTFTD_TESTS=ON -DTFTD_WERROR=ON
TFTD_SOAK=1 build/venv-test/bin/pytest -m "soak or longer_in_soak" "$@"
