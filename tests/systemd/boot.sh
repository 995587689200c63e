#!/bin/bash
# boot.sh PREFIX FOLDER: boots a real systemd in private namespaces, with the installed units, and
# with FOLDER as /etc/tftd. It runs FOLDER/probe as root and halts. The host is only ever read.
# FOLDER/bin is laid over /usr/bin.
set -eu
if [[ $$ != 1 ]]; then
    group=$(findmnt -nt cgroup2 -o TARGET | head -1)/tftd-test-$$
    mkdir "$group"
    trap 'sleep 0.5; find "$group" -depth -type d -exec rmdir {} +' EXIT
    (echo $BASHPID >"$group/cgroup.procs" &&
        exec timeout -s KILL 100 unshare --pid --fork --kill-child --mount --net --uts --ipc --cgroup "$0" "$@") || true
    exit
fi

mkdir root && mount -t tmpfs -o mode=755 none root && cd root
mkdir -p usr proc sys dev run tmp host var/{lib,log,tmp} opt/tftd etc/{tftd,systemd/system}
for name in bin sbin lib lib64; do ln -s "usr/$name" "$name"; done
mount -o bind,ro /usr usr
mount -t overlay -o "ro,lowerdir=$2/bin:/usr/bin" none usr/bin
mount -o bind,ro "$1" opt/tftd
mount -o bind "$2" etc/tftd
cp /etc/{passwd,group,os-release,ld.so.cache} etc/
systemd-sysusers --root "$PWD" - <"$1/lib/sysusers.d/tftd.conf"
systemd-machine-id-setup --root "$PWD"
printf '[Journal]\nReadKMsg=no\nAudit=no\n' >etc/systemd/journald.conf

units=etc/systemd/system
cp "$1"/lib/systemd/system/* /usr/lib/systemd/system/systemd-journald.{service,socket} "$units"
for target in sysinit basic sockets timers shutdown; do echo "[Unit]" >"$units/$target.target"; done
printf '[Unit]\nWants=systemd-journald.service\nAfter=systemd-journald.service\nSuccessAction=exit-force\nFailureAction=exit-force
[Service]\nType=oneshot\nExecStart=/bin/bash -c "bash -ex /etc/tftd/probe >/etc/tftd/out 2>&1"\n' >"$units/probe.service"

mount -t proc none proc
mount -o bind,ro proc/sys proc/sys
mount -t sysfs -o ro none sys
mount -t cgroup2 none sys/fs/cgroup
mount -t tmpfs -o mode=755 none dev
touch dev/console
for device in null zero random urandom; do touch "dev/$device" && mount -o bind "/dev/$device" "dev/$device"; done
pivot_root . host && cd / && umount -l /host && mount --make-rshared /
exec setpriv --bounding-set=-sys_module,-sys_time,-sys_boot,-sys_rawio,-mknod,-syslog,-audit_control,-audit_read \
    env -i container=test SYSTEMD_UNIT_PATH=/etc/systemd/system SYSTEMD_GENERATOR_PATH=/none \
    SYSTEMD_ENVIRONMENT_GENERATOR_PATH=/none /usr/lib/systemd/systemd --system --unit=probe.service
