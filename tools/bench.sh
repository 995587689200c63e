# shellcheck shell=bash
kind=${1:-speed}
shift || true
build
case $kind in
speed)
    need_packages libtcmalloc-minimal4 python3-dev
    need_python peers
    build/venv-peers/bin/python bench/speed.py "$@"
    ;;
frontier)
    need_python peers
    build/venv-peers/bin/python bench/frontier.py "$@"
    ;;
data | service | live | ranks | accuracy | power | skill | noise | runs | memory)
    need_packages python3
    python3 "bench/$kind.py" "$@"
    ;;
*)
    say "there is no benchmark \"$kind\"; see ./run help"
    exit 2
    ;;
esac
