# shellcheck shell=bash
need_test_tools
usable="not unsanitized and not soak"

timed "the build" build_in build/asan -DTFTD_TESTS=ON -DTFTD_SANITIZE=address,undefined
ctest --test-dir build/asan --output-on-failure --parallel 2
TFTD_BUILD=build/asan build/venv-test/bin/pytest -m "sanitized and $usable" "$@"

# TSan cannot cope with all of the address randomisation of newer kernels.
configure_in build/tsan -DTFTD_TESTS=ON -DTFTD_CUDA=OFF -DTFTD_SANITIZE=thread
timed "the build" make_in build/tsan tft tftd tftctl hold
TFTD_BUILD=build/tsan setarch -R build/venv-test/bin/pytest -m "threaded and $usable" "$@"
