-- Scores the last forecast from each origin whose outcome is new, or has been revised. A price's
-- outcome is put on its forecast's basis, whatever has been restated since.

-- An outcome of a basket says nothing of a forecast that was made with other weights.
CREATE TEMP TABLE reweighted (source INTEGER, symbol TEXT, PRIMARY KEY (source, symbol));
INSERT INTO reweighted
SELECT s.source, basket.key
FROM offered a CROSS JOIN sources s CROSS JOIN json_each(s.baskets) basket
WHERE s.job = :job AND s.baskets IS NOT a.baskets
    AND (basket.key, basket.value) NOT IN
        (SELECT key, value FROM json_each((SELECT baskets FROM offered)));

CREATE TEMP TABLE due AS
SELECT f.forecast, f.symbol_id, f.origin, f.origin_value, o.step, o.time, o.level, o.unit, l.kind,
    s.is_short, value_of(l.kind, o.level, f.origin_value) AS outcome
FROM offered a CROSS JOIN handover.outcomes o
    CROSS JOIN symbols y ON y.job = :job AND y.name = o.symbol
    CROSS JOIN origins f ON f.forecast = (
        SELECT forecast FROM origins CROSS JOIN steps USING (forecast)
        WHERE symbol_id = y.symbol_id AND origin = o.origin AND step = o.step
        ORDER BY origins.forecast DESC LIMIT 1)
    CROSS JOIN published p ON p.publication = f.publication
    CROSS JOIN sources s USING (source) CROSS JOIN pools l USING (pool)
WHERE l.kind = a.kind AND l.target = a.target
    AND NOT EXISTS (SELECT 1 FROM reweighted r WHERE r.source = s.source AND r.symbol = y.name)
    AND NOT EXISTS (
        SELECT 1 FROM step_scores c WHERE c.forecast = f.forecast AND c.step = o.step
            AND c.outcome = value_of(l.kind, o.level, f.origin_value))
    AND EXISTS (
        SELECT 1 FROM quantile_values v WHERE v.forecast = f.forecast AND v.step = o.step
            AND v.value NOTNULL);

DELETE FROM step_scores WHERE (forecast, step) IN
    (SELECT f.forecast, d.step FROM due d CROSS JOIN origins f USING (symbol_id, origin));
DELETE FROM risk_outcomes WHERE (forecast, step) IN
    (SELECT f.forecast, d.step FROM due d CROSS JOIN origins f USING (symbol_id, origin));

-- A price that fell to nothing has no finite pinball loss, though it is a loss against VaR.
INSERT INTO step_scores
SELECT forecast, step, time, outcome,
    avg(pinball(own, level, quantile)) / unit,
    iif(count(*) > 1, level >= min(own) AND level < max(own), NULL),
    avg(pinball(baseline, level, quantile)) / unit,
    iif(count(*) > 1, level >= min(baseline) AND level < max(baseline), NULL)
FROM (
    SELECT d.forecast, d.step, nullif(d.time, t.time) AS time, d.outcome, d.level, d.unit,
        v.quantile, outcome_of(d.kind, v.value, d.origin_value) AS own,
        outcome_of(d.kind, v.baseline, d.origin_value) AS baseline
    FROM due d CROSS JOIN steps t USING (forecast, step)
        CROSS JOIN quantile_values v USING (forecast, step)
    WHERE abs(d.level) < 1e308)
GROUP BY forecast, step;

INSERT INTO risk_outcomes
SELECT forecast, step, level, loss, loss > var
FROM (
    SELECT d.forecast, d.step, v.level, v.var,
        (value_of(d.kind, d.level, 1) - 1) * iif(d.is_short, 1, -1) AS loss
    FROM due d CROSS JOIN risk_values v USING (forecast, step));

-- A book is scored on the holdings that it was published with, once each of them has an outcome.
CREATE TEMP TABLE returns (
    origin TEXT, step INTEGER, symbol TEXT, change REAL, PRIMARY KEY (origin, step, symbol))
    WITHOUT ROWID;
INSERT INTO returns
SELECT o.origin, o.step, o.symbol, value_of(a.kind, o.level, 1) - 1
FROM offered a CROSS JOIN handover.outcomes o
WHERE a.kind = 'price' AND EXISTS (SELECT 1 FROM books WHERE job = :job);

CREATE TEMP TABLE book_losses AS
SELECT b.book_forecast, b.book, b.origin, d.step, -sum(h.value * r.change) AS loss
FROM (SELECT DISTINCT book FROM books WHERE publication IN (
        SELECT publication FROM published
        WHERE job = :job AND newest IN (SELECT origin FROM returns))) names
    CROSS JOIN (SELECT DISTINCT origin, step FROM returns) d
    CROSS JOIN books b ON b.book_forecast = (
        SELECT max(book_forecast) FROM books
        WHERE job = :job AND book = names.book AND origin = d.origin)
    CROSS JOIN holdings h USING (book_forecast)
    LEFT JOIN returns r ON r.origin = h.origin AND r.step = d.step AND r.symbol = h.symbol
WHERE h.value IS NOT 0
    AND EXISTS (SELECT 1 FROM book_values WHERE book_forecast = b.book_forecast AND step = d.step)
    AND ((d.origin, d.step) IN (SELECT origin, step FROM due) OR NOT EXISTS
        (SELECT 1 FROM book_outcomes c WHERE c.book_forecast = b.book_forecast AND c.step = d.step))
GROUP BY b.book_forecast, d.step HAVING count(h.value * r.change) = count(*);

DELETE FROM book_outcomes WHERE (book_forecast, step) IN
    (SELECT b.book_forecast, l.step FROM book_losses l CROSS JOIN books b USING (book, origin)
     WHERE b.job = :job);
INSERT INTO book_outcomes
SELECT book_forecast, step, v.level, v.var, l.loss, l.loss > v.var
FROM book_losses l CROSS JOIN book_values v USING (book_forecast, step)
WHERE v.symbol = '' AND v.var NOTNULL;

DROP TABLE book_losses;
DROP TABLE returns;
DROP TABLE due;
DROP TABLE reweighted;
