SELECT y.name AS symbol, min(t.status) AS status, y.is_basket
FROM origins o CROSS JOIN steps t USING (forecast) CROSS JOIN symbols y USING (symbol_id)
WHERE o.publication = :publication AND t.status != 'ok'
GROUP BY y.name ORDER BY y.name;
