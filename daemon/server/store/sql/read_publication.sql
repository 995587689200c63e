-- The publication that a request means: the first after a number, the last by a time, or the newest.
SELECT CASE
    WHEN :after >= 0 THEN
        (SELECT min(publication) FROM published WHERE job = :job AND publication > :after)
    WHEN :as_of NOTNULL THEN
        (SELECT publication FROM published WHERE job = :job AND published_at <= :as_of
         ORDER BY published_at DESC, publication DESC LIMIT 1)
    ELSE (SELECT publication FROM latest WHERE job = :job)
END AS publication;
