SELECT json_object('symbol', symbol, 'origin', origin,
    'origin_value', json(exact(origin_value)), 'step', step, 'time', time, 'quantile', quantile,
    'value', json(exact(value)), 'status', status, 'kind', p.kind,
    'target', p.target, 'job', p.job, 'publication', p.publication, 'published_at', p.published_at,
    'model', p.model, 'checksum', p.checksum, 'version', p.version,
    'data_fingerprint', p.data_fingerprint)
FROM publications p CROSS JOIN forecasts f
WHERE p.publication = :publication AND f.publication = :publication
    AND symbol = coalesce(:symbol, symbol)
ORDER BY symbol, step, quantile;
