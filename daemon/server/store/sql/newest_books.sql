-- The books of a publication, each with its exceptions over its own last :most origins.
WITH own AS MATERIALIZED (
    SELECT b.book, v.status, (
        SELECT json_array(count(*), sum(exception)) FROM (
            SELECT r.exception FROM books e CROSS JOIN book_outcomes r USING (book_forecast)
            WHERE e.job = b.job AND e.book = b.book AND r.step = :var_step AND r.level = :var_level
            ORDER BY e.origin DESC LIMIT :most)) AS counts
    FROM books b CROSS JOIN book_values v USING (book_forecast)
    WHERE b.publication = :publication AND v.step = :var_step AND v.level = :var_level
        AND v.symbol = '')
SELECT book, status, json_extract(counts, '$[0]') AS var_outcomes,
    json_extract(counts, '$[1]') AS exceptions
FROM own ORDER BY book;
