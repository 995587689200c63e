-- The outcomes of these former baskets have now been looked for, up to the last publication's bar.
UPDATE sources SET scored_through = (SELECT newest FROM last)
WHERE job = :job AND open_bars > 0 AND baskets = :former_baskets;
