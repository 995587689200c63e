-- The job's newest publication, with its live scores over the last 90 days of origins.
WITH own AS (
    SELECT * FROM latest n JOIN published p USING (publication) JOIN sources s USING (source)
        JOIN pools l USING (pool)
    WHERE n.job = :job),
live AS (
    SELECT total(outcomes) AS outcomes, sum(loss) / sum(outcomes) AS loss,
        1.0 * sum(covered) / sum(outcomes) AS coverage,
        sum(baseline_loss) / sum(compared) AS baseline_loss
    FROM totals
    WHERE pool = (SELECT pool FROM own) AND grain = 'day'
        AND period >= (SELECT date(newest, '-90 days') FROM own)),
statuses AS (
    SELECT count(DISTINCT forecast) AS symbols, max(step) AS horizon,
        count(DISTINCT forecast) FILTER (WHERE status != 'ok') AS flagged_symbols
    FROM origins CROSS JOIN steps USING (forecast)
    WHERE publication = (SELECT publication FROM own)),
-- Baskets that have been reweighted or removed, while outcomes of their forecasts are still due.
former AS (
    SELECT s.baskets, min(s.scored_through) AS since FROM own CROSS JOIN sources s
    WHERE s.job = :job AND s.open_bars > 0 AND s.baskets NOTNULL AND s.baskets IS NOT own.baskets
        AND s.scored_through < own.newest)
SELECT publication, published_at, model, baseline, newest, kind, target, checksum, version,
    data_fingerprint, next_due, interval, book_error, pool, var_level, var_step, live.*, statuses.*,
    json_extract(quantiles, '$[#-1]') - json_extract(quantiles, '$[0]') AS nominal_coverage,
    own.baskets, former.baskets AS former_baskets,
    former.since AS former_since
FROM own, live, statuses, former;
