REPLACE INTO runs (id, job, state, scheduled, experiment, stop_asked, step, restarts, exit_status,
    queued_at, started_at, ended_at, fingerprint, message, document, changes, summary)
VALUES (:id, :job, :state, :scheduled, :experiment, :stop_asked, :step, :restarts, :exit_status,
    :queued_at, :started_at, :ended_at, :fingerprint, :message, :document, :changes, :summary);
