SELECT json_object('symbol', symbol, 'time', time, 'value', value) FROM history
WHERE job = :job AND symbol = coalesce(:symbol, symbol)
ORDER BY symbol, time;
