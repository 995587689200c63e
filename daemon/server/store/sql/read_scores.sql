-- Live scores, by :by or over all, from the origin :from on. They come from the running totals, but
-- for a month that :from cuts in two.
WITH own AS MATERIALIZED (
    SELECT l.pool, l.var_level, l.var_step, p.newest, s.interval,
        iif(:from NOTNULL OR :by = 'month', 'month', 'all') AS grain,
        iif(substr(:from, 8) = '-01', NULL, substr(:from, 1, 7)) AS cut_month
    FROM published p JOIN sources s USING (source) JOIN pools l USING (pool)
    WHERE p.publication = :publication),
terms AS (
    SELECT period AS month, symbol_id, step, outcomes, loss, covered, compared, compared_loss,
        baseline_loss, baseline_covered, var_outcomes, exceptions
    FROM own CROSS JOIN totals USING (pool, grain)
    WHERE period >= coalesce(substr(:from, 1, 7), '') AND period IS NOT cut_month
    UNION ALL
    SELECT cut_month, y.symbol_id, t.step, c.forecast NOTNULL, c.loss, c.covered,
        c.baseline_loss NOTNULL, c.loss + 0 * c.baseline_loss, c.baseline_loss, c.baseline_covered,
        r.exception NOTNULL, r.exception
    FROM own CROSS JOIN symbols y CROSS JOIN origins o USING (symbol_id)
        CROSS JOIN published p ON p.publication = o.publication
        CROSS JOIN sources s ON s.source = p.source AND s.pool = own.pool
        CROSS JOIN steps t ON t.forecast = o.forecast
        LEFT JOIN step_scores c ON c.forecast = t.forecast AND c.step = t.step
        LEFT JOIN risk_outcomes r
            ON r.forecast = t.forecast AND r.step = t.step AND r.level = own.var_level
    WHERE cut_month NOTNULL AND y.job = :job AND o.origin >= :from AND o.origin < cut_month || '~'),
-- Overlapping steps are never added into one count of exceptions.
parts AS (
    SELECT CASE :by WHEN 'symbol' THEN y.name WHEN 'step' THEN step WHEN 'month' THEN month
            ELSE 'all' END AS part,
        sum(outcomes) AS outcomes, sum(loss) / sum(outcomes) AS loss,
        sum(baseline_loss) / sum(compared) AS baseline_loss,
        1 - sum(compared_loss) / sum(baseline_loss) AS skill,
        1.0 * sum(covered) / sum(outcomes) AS coverage,
        1.0 * sum(baseline_covered) / sum(compared) AS baseline_coverage,
        nullif(sum(var_outcomes) FILTER (WHERE :by = 'step' OR step = var_step), 0) AS tested,
        sum(exceptions) FILTER (WHERE :by = 'step' OR step = var_step) AS exceptions
    FROM terms CROSS JOIN symbols y USING (symbol_id) CROSS JOIN own
    GROUP BY part HAVING sum(outcomes) + sum(var_outcomes) > 0),
-- Basel's count (MAR32): one-day 99% exceptions in a symbol's latest 250 days, if it has so many.
basel AS MATERIALIZED (
    SELECT y.name AS symbol, (
        SELECT iif(count(*) = 250, sum(exception), NULL) FROM (
            SELECT r.exception FROM origins o CROSS JOIN risk_outcomes r USING (forecast)
            WHERE o.symbol_id = y.symbol_id AND o.origin >= date(own.newest, '-500 days')
                AND r.step = 1 AND r.level = 0.99 AND r.exception NOTNULL
            ORDER BY o.origin DESC LIMIT 250)) AS exceptions
    FROM own CROSS JOIN symbols y
    WHERE own.interval = 86400 AND own.var_step = 1 AND :by IS NOT 'month'
        AND y.job = :job AND y.publication = :publication),
-- A row of several symbols has the count of the worst.
zoned AS (
    SELECT *, CASE
        WHEN :by = 'symbol' THEN (SELECT exceptions FROM basel WHERE symbol = part)
        WHEN :by ISNULL OR part = 1 THEN (SELECT max(exceptions) FROM basel)
    END AS zone_exceptions
    FROM parts)
SELECT json_object(coalesce(:by, 'over'), part, 'outcomes', outcomes, 'loss', loss,
    'baseline_loss', baseline_loss, 'skill', skill, 'coverage', coverage,
    'baseline_coverage', baseline_coverage, 'var_level', iif(tested, var_level, NULL),
    'var_step', iif(tested, iif(:by = 'step', part, var_step), NULL), 'var_outcomes', tested,
    'exceptions', iif(tested, exceptions, NULL), 'zone_exceptions', zone_exceptions,
    'zone', basel_zone(zone_exceptions))
FROM zoned, own
ORDER BY part;
