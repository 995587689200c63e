-- Each published VaR that has an outcome, from the origin :from on, and of the :last origins.
WITH own AS (
    SELECT pool FROM published JOIN sources USING (source) WHERE publication = :publication),
first AS MATERIALIZED (
    SELECT max(coalesce(:from, ''), coalesce((
        SELECT period FROM totals
        WHERE :last > 0 AND pool = (SELECT pool FROM own) AND grain = 'origin' AND var_outcomes > 0
        ORDER BY period DESC LIMIT 1 OFFSET :last - 1), '')) AS origin)
SELECT json_object('symbol', y.name, 'origin', o.origin, 'step', step, 'level', level, 'var', v.var,
    'loss', r.loss, 'exception', r.exception)
FROM first CROSS JOIN symbols y CROSS JOIN origins o USING (symbol_id)
    CROSS JOIN published p ON p.publication = o.publication CROSS JOIN sources s USING (source)
    CROSS JOIN risk_outcomes r USING (forecast)
    CROSS JOIN risk_values v USING (forecast, step, level)
WHERE y.job = :job AND y.name = coalesce(:symbol, y.name) AND o.origin >= first.origin
    AND s.pool = (SELECT pool FROM own)
    AND EXISTS (SELECT 1 FROM pools WHERE pool = (SELECT pool FROM own) AND var_level NOTNULL)
ORDER BY y.name, o.origin, step, level;
