-- The exceptions of each book that is still published, as read_scores.sql gives a symbol's.
WITH own AS MATERIALIZED (
    SELECT b.book, l.var_level, l.var_step, s.interval
    FROM published p JOIN sources s USING (source) JOIN pools l USING (pool)
        CROSS JOIN books b ON b.publication = p.publication
    WHERE p.publication = :publication),
counted AS MATERIALIZED (
    SELECT own.*, count(*) AS tested, sum(r.exception) AS exceptions
    FROM own CROSS JOIN book_scores r USING (book)
    WHERE r.job = :job AND r.origin >= coalesce(:from, '') AND r.step = var_step
        AND r.level = var_level
    GROUP BY book),
zoned AS (
    SELECT *, (
        SELECT iif(count(*) = 250 AND interval = 86400, sum(exception), NULL) FROM (
            SELECT exception FROM book_scores r
            WHERE r.job = :job AND r.book = counted.book AND r.step = 1 AND r.level = 0.99
            ORDER BY origin DESC LIMIT 250)) AS zone_exceptions
    FROM counted)
SELECT json_object('book', book, 'var_level', var_level, 'var_step', var_step,
    'var_outcomes', tested, 'exceptions', exceptions, 'zone_exceptions', zone_exceptions,
    'zone', basel_zone(zone_exceptions))
FROM zoned ORDER BY book;
