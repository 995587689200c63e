-- Means over the symbols and steps, for each of the last :most periods within 90 days, in order.
SELECT (compared_loss - baseline_loss) / compared AS excess_loss, 1.0 * covered / outcomes AS coverage,
    outcomes
FROM (
    SELECT * FROM totals
    WHERE pool = :pool AND grain = :grain AND period >= date(:newest, '-90 days') AND outcomes > 0
    ORDER BY period DESC LIMIT :most)
ORDER BY period;
