DROP TABLE last;
DROP TABLE offered_symbols;
DROP TABLE offered;
COMMIT;
