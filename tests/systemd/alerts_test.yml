rule_files: [../../systemd/alerts.yml]
tests:
  - name: a healthy daemon raises nothing
    interval: 1m
    input_series:
      - {series: tftd_build_info, values: 1+0x10}
      - {series: 'tftd_job_ok{name="fx"}', values: 1+0x10}
      - {series: 'tftd_run_state{name="fx",state="failed"}', values: 0+0x10}
      - {series: 'tftd_data_age_seconds{name="fx"}', values: 345600+0x10}
      - {series: 'tftd_live_coverage_ratio{name="fx"}', values: 0.5+0x10}
      - {series: 'tftd_model_coverage_ratio{name="fx"}', values: 0.8+0x10}
      - {series: 'tftd_live_outcomes{name="fx"}', values: 30+0x10}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 10m, exp_samples: []}
  - name: each fault raises its alert
    interval: 1m
    input_series:
      - {series: tftd_notify_failing, values: 1+0x10}
      - {series: 'tftd_device_fallback{name="fx"}', values: 1+0x10}
      - {series: tftd_store_failing, values: 1+0x10}
      - {series: 'tftd_job_ok{name="fx"}', values: 0+0x10}
      - {series: 'tftd_job_broken{name="fx"}', values: 1+0x10}
      - {series: 'tftd_run_state{name="fx",state="failed"}', values: 1+0x10}
      - {series: 'tftd_publication_failing{name="fx"}', values: 1+0x10}
      - {series: 'tftd_data_age_seconds{name="fx"}', values: 518400+0x10}
      - {series: 'tftd_job_publishing_baseline{name="fx"}', values: 1+0x10}
      - {series: 'tftd_live_coverage_ratio{name="fx"}', values: 0.5+0x10}
      - {series: 'tftd_model_coverage_ratio{name="fx"}', values: 0.8+0x10}
      - {series: 'tftd_live_outcomes{name="fx"}', values: 3000+0x10}
    promql_expr_test:
      - expr: count(ALERTS{alertstate="firing"})
        eval_time: 10m
        exp_samples: [{labels: "{}", value: 11}]
  - name: a job that is no longer reported raises two
    interval: 1m
    input_series:
      - {series: tftd_build_info, values: 1+0x90}
      - {series: 'tftd_job_ok{name="fx"}', values: 1+0x60 stale}
    promql_expr_test:
      - expr: count(ALERTS{alertstate="firing"})
        eval_time: 80m
        exp_samples: [{labels: "{}", value: 2}]
