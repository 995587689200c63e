# shellcheck shell=bash
need_packages git clang-format clang-tidy shellcheck eslint libcmocka-dev libopenmpi-dev
need_python test
build_in build -DTFTD_TESTS=ON -DTFTD_WERROR=ON

files() {
    git ls-files -z --cached --others --exclude-standard "$@"
}

files '*.c' '*.h' '*.cu' '*.cuh' '*.cpp' | xargs -0 clang-format --dry-run --Werror
files run .ci/run '*.sh' '*.bash' '*.sbatch' packaging/postinst packaging/p*rm | xargs -0 shellcheck -x
files '*.js' | NODE_PATH=/usr/share/nodejs xargs -0 eslint --format unix
build/venv-test/bin/ruff format --check -q
build/venv-test/bin/ruff check -q
build/venv-test/bin/mypy
build/venv-test/bin/python tools/structure.py build
timed clang-tidy build/venv-test/bin/python tools/tidy.py build
say "no findings"
