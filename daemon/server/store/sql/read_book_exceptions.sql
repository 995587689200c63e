-- Each published VaR of :book that has an outcome, from the origin :from on, and of the :last origins.
SELECT json_object('book', book, 'origin', origin, 'step', step, 'level', level, 'var', var,
    'loss', loss, 'exception', exception)
FROM book_scores
WHERE job = :job AND book = :book AND origin >= max(coalesce(:from, ''), coalesce((
    SELECT DISTINCT origin FROM book_scores WHERE :last > 0 AND job = :job AND book = :book
    ORDER BY origin DESC LIMIT 1 OFFSET :last - 1), ''))
ORDER BY origin, step, level;
