#!/bin/bash
# Runs inside the new root of ./run clean-root. With "installs" it stops before ./run test.
set -euo pipefail
export DEBIAN_FRONTEND=noninteractive HOME=/root PATH=/usr/sbin:/usr/bin:/sbin:/bin

forecast_as_a_user() {
    runuser -u quant -- bash -euc "
        cd \$(mktemp -d) && cp $1/share/tftd/examples/ecb.{csv,json} .
        $1/bin/tft import ecb.csv --database ecb.db
        $1/bin/tft train ecb.json --out run --set training.max_steps=50
        $1/bin/tft predict run | grep -c ' ok$'"
}

update-ca-certificates >/dev/null 2>&1
apt-get update -qq
useradd -m quant

echo "== From the platform wheel"
apt-get install -y -qq --no-install-recommends python3-venv >/dev/null
python3 -m venv /opt/venv
/opt/venv/bin/pip install -q --disable-pip-version-check /tftd-*.whl pandas
runuser -u quant -- /opt/venv/bin/python -c "
import pandas, tftd
bars = pandas.read_csv('/ecb.csv').melt('Date', var_name='symbol', value_name='close')
model = tftd.train(bars.rename(columns={'Date': 'time'}), training={'max_steps': 50})
assert set(model.predict().status) == {'ok'}
print(model.report['verdict'])"
apt-get purge -y -qq --autoremove python3-venv >/dev/null

echo "== From the package"
apt-get install -y -qq --no-install-recommends /tftd.deb >/dev/null
forecast_as_a_user /usr
id tftd
install -D /dev/null /var/lib/tftd/tftd.db
dpkg -i /tftd.deb >/dev/null
apt-get purge -y -qq --autoremove tftd >/dev/null
test -e /var/lib/tftd/tftd.db

echo "== From a clone"
apt-get install -y -qq --no-install-recommends git >/dev/null
git clone -q file:///tftd.git /source
/source/run demo | tail -8
cmake --install /source/build --prefix /opt/tftd >/dev/null
mv /source /elsewhere
forecast_as_a_user /opt/tftd
mv /elsewhere /source
[[ ${1:-} == installs ]] || /source/run test
