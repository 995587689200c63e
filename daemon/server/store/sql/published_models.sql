-- The models that a stored publication names, the newest first.
SELECT DISTINCT model FROM sources ORDER BY model DESC;
