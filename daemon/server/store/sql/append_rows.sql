-- Stores the offered publication.

INSERT OR IGNORE INTO sizes
SELECT strftime('%s', :now) / 3600, (page_count - freelist_count) * page_size
FROM pragma_page_count, pragma_freelist_count, pragma_page_size;
DELETE FROM sizes WHERE hour < strftime('%s', :now, '-8 days') / 3600;

CREATE TEMP VIEW offered_pool AS
SELECT l.job, l.pool FROM offered a JOIN pools l
    ON (l.kind, l.target, l.quantiles, l.var_level, l.var_step)
    IS (a.kind, a.target, a.quantiles, a.var_level, a.var_step);

INSERT INTO pools
SELECT NULL, :job, kind, target, quantiles, var_level, var_step FROM offered
WHERE NOT EXISTS (SELECT 1 FROM offered_pool WHERE job = :job);

CREATE TEMP VIEW offered_source AS
SELECT s.job, s.model, s.baseline, s.source
FROM offered a CROSS JOIN offered_pool l CROSS JOIN sources s USING (job, pool)
WHERE (s.checksum, s.version, s.interval, s.document)
    IS (a.checksum, a.version, a.interval, a.document);

INSERT INTO sources
SELECT NULL, :job, (SELECT pool FROM offered_pool WHERE job = :job), :model, :baseline, checksum,
    version, interval, is_short, 0, NULL, selection, baskets, document
FROM offered
WHERE NOT EXISTS
    (SELECT 1 FROM offered_source WHERE job = :job AND model = :model AND baseline = :baseline);

INSERT INTO published
SELECT NULL, :job, s.source, :now, a.newest, a.next_due, a.fingerprint, a.data_fingerprint,
    a.book_error
FROM offered a, offered_source s WHERE s.job = :job AND s.model = :model AND s.baseline = :baseline;

CREATE TEMP TABLE added AS SELECT * FROM published WHERE publication = last_insert_rowid();
REPLACE INTO latest SELECT job, publication FROM added;

-- Two bars more than the horizon leave time for a late or revised outcome.
UPDATE sources SET open_bars = open_bars - 1
WHERE job = :job AND open_bars > 0 AND (SELECT newest FROM added) > (SELECT newest FROM last);
UPDATE sources SET (open_bars, scored_through) = (SELECT horizon + 2, newest FROM offered)
WHERE source = (SELECT source FROM added);

UPDATE symbols SET is_expected = 0
WHERE job = :job AND (SELECT selection FROM offered) IS NOT (SELECT selection FROM last);
INSERT INTO symbols
SELECT NULL, :job, symbol, (SELECT publication FROM added), 1,
    symbol IN (SELECT key FROM json_each((SELECT baskets FROM offered)))
FROM offered_symbols WHERE true
ON CONFLICT (job, name) DO UPDATE SET
    publication = excluded.publication, is_expected = 1, is_basket = excluded.is_basket;

INSERT INTO origins
SELECT NULL, y.publication, y.symbol_id, n.origin, n.origin_value, r.volatility
FROM offered_symbols n CROSS JOIN symbols y ON y.job = :job AND y.name = n.symbol
    LEFT JOIN (SELECT CAST(symbol AS TEXT) AS symbol, volatility FROM handover.risk GROUP BY 1) r
    USING (symbol)
ORDER BY n.symbol;

CREATE TEMP TABLE numbered (symbol TEXT PRIMARY KEY, forecast INTEGER) WITHOUT ROWID;
INSERT INTO numbered
SELECT y.name, o.forecast
FROM added CROSS JOIN origins o USING (publication) CROSS JOIN symbols y USING (symbol_id);

INSERT INTO steps
SELECT forecast, step, time, status FROM handover.forecasts CROSS JOIN numbered USING (symbol)
GROUP BY forecast, step;

INSERT INTO quantile_values
SELECT forecast, step, quantile, value, baseline
FROM handover.forecasts CROSS JOIN numbered USING (symbol);

INSERT INTO risk_values
SELECT forecast, step, level, var, es FROM handover.risk CROSS JOIN numbered USING (symbol);

INSERT INTO books
SELECT NULL, (SELECT publication FROM added), :job, book, origin, value
FROM handover.book_risk WHERE symbol ISNULL GROUP BY book ORDER BY book;

CREATE TEMP TABLE numbered_books (book TEXT PRIMARY KEY, book_forecast INTEGER) WITHOUT ROWID;
INSERT INTO numbered_books SELECT book, book_forecast FROM added CROSS JOIN books USING (publication);

INSERT OR IGNORE INTO holdings
SELECT book_forecast, symbol, symbol_origin, value
FROM handover.book_risk CROSS JOIN numbered_books USING (book) WHERE symbol NOTNULL;

INSERT INTO book_values
SELECT book_forecast, step, level, coalesce(symbol, ''), time, var, es, status
FROM handover.book_risk CROSS JOIN numbered_books USING (book);

DELETE FROM last_bars WHERE job = :job;
INSERT INTO last_bars SELECT :job, symbol, bars FROM handover.history;

DROP TABLE numbered_books;
DROP TABLE numbered;
DROP TABLE added;
DROP VIEW offered_source;
DROP VIEW offered_pool;
