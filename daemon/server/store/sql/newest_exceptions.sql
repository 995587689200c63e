-- The exceptions at each of the last :most origins whose VaR has an outcome, in order.
SELECT period AS origin, var_outcomes AS outcomes, exceptions
FROM (
    SELECT * FROM totals
    WHERE pool = :pool AND grain = 'origin' AND var_outcomes > 0
    ORDER BY period DESC LIMIT :most)
ORDER BY period;
