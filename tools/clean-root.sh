# shellcheck shell=bash
# Shows any step of installing that this machine hides. It tries the last commit, and needs root.
need_packages debootstrap git
source tools/package.sh
source tools/wheel.sh
root=$(mktemp -d /var/tmp/tftd-root.XXXXXX)
trap 'as_root rm -rf --one-file-system "$root"' EXIT
chmod 755 "$root"

say "making a Debian root in $root"
# shellcheck disable=SC2016
mirror=${MIRROR:-$(apt-get indextargets --format '$(REPO_URI)' | grep -v security | head -1)}
# shellcheck source=/dev/null
as_root debootstrap --variant=minbase --include=ca-certificates "${SUITE:-$(source /etc/os-release && echo "$VERSION_CODENAME")}" \
    "$root" "$mirror" >/dev/null
for setting in /etc/hosts /etc/resolv.conf /etc/pip.conf /usr/local/share/ca-certificates; do
    [[ ! -e $setting ]] || as_root cp -rL --parents "$setting" "$root"
done
as_root cp build/tftd_*.deb "$root/tftd.deb"
as_root cp tests/clean_root.sh data/example/ecb.csv build/wheels/*manylinux*.whl "$root/"
as_root git clone -q --bare --no-local . "$root/tftd.git"
as_root unshare --mount --pid --fork --mount-proc="$root/proc" \
    sh -c "mount --rbind /dev '$root/dev' && exec chroot '$root' /clean_root.sh $*"
