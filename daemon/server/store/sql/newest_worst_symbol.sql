-- Of the symbols that are still forecast, the one with most exceptions from the origin :since on.
SELECT y.name AS var_worst_symbol, count(*) AS var_worst_exceptions
FROM risk_outcomes r INDEXED BY exceptions CROSS JOIN origins o USING (forecast)
    CROSS JOIN symbols y USING (symbol_id)
WHERE r.exception AND r.step = :var_step AND r.level = :var_level
    AND r.forecast >= (
        SELECT min(forecast) FROM origins WHERE publication = (
            SELECT publication FROM published WHERE job = :job AND newest >= :since
            ORDER BY newest, publication LIMIT 1))
    AND o.origin >= :since AND y.job = :job AND y.publication = :publication
GROUP BY y.name ORDER BY count(*) DESC, y.name LIMIT 1;
