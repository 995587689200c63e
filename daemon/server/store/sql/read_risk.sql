-- `change` is since the last publication from an earlier bar.
WITH earlier AS MATERIALIZED (
    SELECT symbol, step, level, var FROM risk WHERE publication = (
        SELECT publication FROM published INDEXED BY published_by_bar
        WHERE job = :job AND publication < :publication
            AND newest < (SELECT newest FROM published WHERE publication = :publication)
        ORDER BY newest DESC, publication DESC LIMIT 1)),
own AS MATERIALIZED (
    SELECT * FROM risk WHERE publication = :publication AND symbol = coalesce(:symbol, symbol))
SELECT json_object('symbol', symbol, 'origin', origin, 'step', step, 'time', time, 'level', level,
    'var', json(exact(own.var)), 'es', json(exact(es)), 'status', status,
    'volatility', json(exact(volatility)),
    'change', own.var - earlier.var, 'job', p.job, 'publication', p.publication,
    'published_at', p.published_at, 'model', p.model, 'checksum', p.checksum, 'version', p.version,
    'data_fingerprint', p.data_fingerprint)
FROM publications p CROSS JOIN own LEFT JOIN earlier USING (symbol, step, level)
WHERE p.publication = :publication
ORDER BY symbol, step, level;
