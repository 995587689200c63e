-- The fastest that the database has grown, from any recent hour until now. A span of under a day
-- counts as a day, so that a burst is not taken for the rule.
SELECT freelist_count * page_size AS spare_bytes, (
    SELECT max(((page_count - freelist_count) * page_size - bytes)
        / max((strftime('%s', 'now') / 3600 - hour) / 24.0, 1))
    FROM sizes) AS bytes_a_day
FROM pragma_page_count, pragma_freelist_count, pragma_page_size;
