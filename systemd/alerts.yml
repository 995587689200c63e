groups:
  - name: tftd
    rules:
      - alert: TftdDown
        expr: absent(tftd_build_info)
        for: 5m
        annotations: {summary: "tftd is not answering."}
      - alert: TftdStoreFailing
        expr: tftd_store_failing == 1
        for: 5m
        annotations: {summary: "tftd.db cannot be written. Is the disk full?"}
      - alert: TftdNoticesFailing
        expr: tftd_notify_failing == 1
        for: 5m
        annotations: {summary: "tftd cannot deliver its notices. `tftctl notify --test` says why."}
      - alert: TftdDeviceFallback
        expr: tftd_device_fallback == 1
        annotations: {summary: "{{ $labels.name }} could not train on the GPU as planned."}
      - alert: TftdCheckFailing
        expr: tftd_job_ok == 0
        for: 5m
        annotations: {summary: "`tftctl check {{ $labels.name }}` fails, and says why."}
      - alert: TftdNoJobs
        expr: absent(tftd_job_ok) and on () tftd_build_info
        for: 5m
        annotations: {summary: "tftd has no job."}
      - alert: TftdJobGone
        expr: tftd_job_ok offset 1h unless tftd_job_ok and on () tftd_build_info
        for: 5m
        annotations: {summary: "The job {{ $labels.name }} is gone."}
      - alert: TftdJobBroken
        expr: tftd_job_broken == 1
        for: 5m
        annotations: {summary: "The file of {{ $labels.name }} cannot be used."}
      - alert: TftdRunFailed
        expr: tftd_run_state{state="failed"} == 1
        annotations: {summary: "The last run of {{ $labels.name }} failed."}
      - alert: TftdPublicationFailing
        expr: tftd_publication_failing == 1
        annotations: {summary: "{{ $labels.name }} could not publish."}
      # Five days outlast a long weekend. Shorten this for intraday jobs.
      - alert: TftdForecastStale
        expr: tftd_data_age_seconds > 5 * 86400
        annotations: {summary: "{{ $labels.name }} forecasts from bars over five days old."}
      - alert: TftdPublishingBaseline
        expr: tftd_job_publishing_baseline == 1
        annotations: {summary: "The network of {{ $labels.name }} did worse than its baseline."}
      - alert: TftdCoverageDrifted
        expr: abs(tftd_live_coverage_ratio - tftd_model_coverage_ratio) > 0.1 and tftd_live_outcomes >= 1000
        annotations: {summary: "The live coverage of {{ $labels.name }} is far from its test's."}
