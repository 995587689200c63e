-- With :symbol, that holding's contributions; else each book's own row and then all of them.
SELECT json_object('book', book, 'origin', origin, 'step', step, 'time', time, 'level', level,
    'symbol', symbol, 'value', json(exact(value)), 'var', json(exact(var)),
    'es', json(exact(es)), 'status', status, 'job', p.job,
    'publication', p.publication, 'published_at', p.published_at, 'model', p.model,
    'checksum', p.checksum, 'version', p.version, 'data_fingerprint', p.data_fingerprint)
FROM publications p CROSS JOIN book_risk r
WHERE p.publication = :publication AND r.publication = :publication
    AND book = coalesce(:book, book) AND (:symbol ISNULL OR symbol = :symbol)
ORDER BY book, step, level, symbol;
