-- The symbols that the job has forecast before, and that its newest publication lacks.
SELECT name AS symbol, NULL AS status, is_basket FROM symbols
WHERE job = :job AND is_expected AND publication < :publication
ORDER BY name;
