-- Removes publications that are older than :keep seconds. They must be so by the bars as well as by
-- the clock, so that a jump of the clock deletes nothing.
CREATE TEMP TABLE expired AS
SELECT publication FROM published
WHERE job = :job AND published_at < datetime(julianday(:now) - :keep / 86400)
    AND julianday(newest) < (SELECT julianday(newest) FROM offered) - :keep / 86400
    AND publication != (SELECT publication FROM latest WHERE job = :job);

CREATE TEMP TABLE expired_forecasts AS SELECT forecast FROM origins WHERE publication IN expired;
CREATE TEMP TABLE expired_books AS SELECT book_forecast FROM books WHERE publication IN expired;

DELETE FROM risk_outcomes WHERE forecast IN expired_forecasts;
DELETE FROM step_scores WHERE forecast IN expired_forecasts;
DELETE FROM totals WHERE outcomes = 0 AND var_outcomes = 0 AND (pool, grain, period) IN
    (SELECT s.pool, g.grain, substr(o.origin, 1, g.width)
     FROM expired CROSS JOIN published p USING (publication) CROSS JOIN sources s USING (source)
         CROSS JOIN origins o USING (publication) CROSS JOIN grains g);
DELETE FROM risk_values WHERE forecast IN expired_forecasts;
DELETE FROM quantile_values WHERE forecast IN expired_forecasts;
DELETE FROM steps WHERE forecast IN expired_forecasts;
DELETE FROM origins WHERE forecast IN expired_forecasts;
DELETE FROM book_outcomes WHERE book_forecast IN expired_books;
DELETE FROM book_values WHERE book_forecast IN expired_books;
DELETE FROM holdings WHERE book_forecast IN expired_books;
DELETE FROM books WHERE book_forecast IN expired_books;
DELETE FROM published WHERE publication IN expired;
DELETE FROM sources
WHERE job = :job AND NOT EXISTS (SELECT 1 FROM published p WHERE p.source = sources.source);

DROP TABLE expired_books;
DROP TABLE expired_forecasts;
DROP TABLE expired;
