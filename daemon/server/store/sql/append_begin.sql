-- Begins the transaction that takes in a worker's file, and sums the file up in one row.
ATTACH :file AS handover;
BEGIN IMMEDIATE;

CREATE TEMP TABLE offered AS
SELECT *,
    (SELECT json_group_array(quantile)
     FROM (SELECT DISTINCT quantile FROM handover.forecasts ORDER BY quantile)) AS quantiles,
    (SELECT max(step) FROM handover.forecasts) AS horizon,
    (SELECT max(level) FROM handover.risk) AS var_level,
    (SELECT min(step) FROM handover.risk) AS var_step,
    json_extract(document, '$.risk.side') IS 'short' AS is_short,
    json_extract(document, '$.data.baskets') AS baskets,
    json_extract(document, '$.data.database', '$.data.table', '$.data.query', '$.data.symbol',
        '$.data.symbols', '$.data.time', '$.data.resample') AS selection
FROM handover.about;

CREATE TEMP TABLE offered_symbols (
    symbol TEXT PRIMARY KEY, origin TEXT, origin_value REAL, status TEXT) WITHOUT ROWID;
INSERT INTO offered_symbols
SELECT symbol, origin, origin_value, status FROM handover.forecasts WHERE step = 1 GROUP BY symbol;

-- The job's last publication, if it has one.
CREATE TEMP TABLE last AS
SELECT p.publication, p.newest, p.fingerprint, p.book_error, s.model, s.selection, s.baskets
FROM latest n JOIN published p USING (publication) JOIN sources s USING (source)
WHERE n.job = :job;
