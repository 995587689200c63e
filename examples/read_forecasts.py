"""Reads a job's newest forecasts from tftd, if they can be used: read_forecasts.py JOB"""

import sys

import tftd

client = tftd.Client()  # at TFTD_SOCKET, or the usual socket
for reason in client.check(sys.argv[1])["reasons"]:
    print(f"warning: {reason['text']}", file=sys.stderr)

rows = client.forecast(sys.argv[1])
print(rows.pivot(index=["symbol", "time", "status"], columns="quantile", values="value"))
