REPLACE INTO jobs (name, current, previous, baseline, pinned, last_tick, last_success, fingerprint,
    marks, told, publication_error)
VALUES (:name, :current, :previous, :baseline, :pinned, :last_tick, :last_success, :fingerprint,
    :marks, :told, :publication_error);
