-- How the offered publication stands to the last one. There is no row if it is the job's first.
WITH before AS (
    SELECT y.name AS symbol, o.origin, t.status
    FROM last CROSS JOIN origins o USING (publication) CROSS JOIN symbols y USING (symbol_id)
        CROSS JOIN steps t ON t.forecast = o.forecast AND t.step = 1
    WHERE NOT EXISTS (
        SELECT 1 FROM json_each((SELECT json_extract(document, '$.data.exclude') FROM offered))
        WHERE y.name GLOB value))
SELECT a.newest, last.newest AS last_newest,
    a.selection IS last.selection AND a.baskets IS last.baskets AS reads_the_same,
    last.model = :model AND a.fingerprint = last.fingerprint AND a.baskets IS last.baskets
        AND a.book_error IS last.book_error AS is_repeat,
    (SELECT count(*) FROM before) AS had,
    -- A symbol that was ok, and that another model has never seen, counts as lost.
    (SELECT count(*) FROM before b JOIN offered_symbols n USING (symbol)
     WHERE last.model = :model OR b.status != 'ok' OR n.status != 'new_symbol') AS kept,
    (SELECT count(*) FROM before b JOIN offered_symbols n USING (symbol)
     WHERE b.origin = last.newest AND n.origin < a.newest AND n.status = 'stale') AS late
FROM offered a, last;
