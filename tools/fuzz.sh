# shellcheck shell=bash
need_packages clang "libclang-rt-$(apt-cache depends clang | grep -oP 'clang-\K\d+' | head -1)-dev"
read -rd '' -a targets <<<"${2:-$(ls tests/fuzz/seeds)}" || true
configure_in build/fuzz -DCMAKE_C_COMPILER=clang -DTFTD_CUDA=OFF -DTFTD_FUZZ=ON \
    -DTFTD_SANITIZE=fuzzer-no-link,address,undefined
timed "the build" make_in build/fuzz "${targets[@]/#/fuzz_}"
for target in "${targets[@]}"; do
    say "fuzzing $target for ${1:-10} seconds"
    mkdir -p "build/fuzz/corpus/$target"
    "build/fuzz/bin/fuzz_$target" -max_total_time="${1:-10}" -seed=1 -timeout=20 -close_fd_mask=3 \
        -artifact_prefix=build/fuzz/ "build/fuzz/corpus/$target" "tests/fuzz/seeds/$target" \
        2>"build/fuzz/$target.log" || { tail -40 "build/fuzz/$target.log" && exit 1; }
    tail -1 "build/fuzz/$target.log"
done
