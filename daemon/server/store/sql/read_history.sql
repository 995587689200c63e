SELECT json_object('symbol', symbol, 'time', json_extract(bar.value, '$[0]'),
    'value', 1.0 * json_extract(bar.value, '$[1]'))
FROM last_bars CROSS JOIN json_each(bars) bar
WHERE job = :job AND symbol = coalesce(:symbol, symbol)
ORDER BY symbol, json_extract(bar.value, '$[0]');
