-- Schema 2: provenance, the baseline, and risk.

ALTER TABLE jobs ADD COLUMN told TEXT;
ALTER TABLE jobs ADD COLUMN publication_error TEXT;
ALTER TABLE runs ADD COLUMN stop_asked INTEGER;
ALTER TABLE runs ADD COLUMN experiment INTEGER;
ALTER TABLE publications ADD COLUMN checksum TEXT;
ALTER TABLE publications ADD COLUMN version TEXT;
ALTER TABLE publications ADD COLUMN data_fingerprint TEXT;
ALTER TABLE publications ADD COLUMN document TEXT;
ALTER TABLE publications ADD COLUMN next_due INTEGER;
ALTER TABLE publications ADD COLUMN interval INTEGER;
ALTER TABLE publications ADD COLUMN quantiles TEXT;
UPDATE publications SET quantiles = (SELECT json_group_array(quantile) FROM (SELECT DISTINCT
    quantile FROM forecasts WHERE publication = publications.publication ORDER BY 1));
ALTER TABLE forecasts ADD COLUMN baseline REAL;
ALTER TABLE forecasts ADD COLUMN kind TEXT;
ALTER TABLE forecasts ADD COLUMN target TEXT;
UPDATE forecasts SET (kind, target) = (SELECT kind, target FROM publications p WHERE
    p.publication = forecasts.publication);
ALTER TABLE scores ADD COLUMN baseline_loss REAL;
ALTER TABLE scores ADD COLUMN baseline_covered INTEGER;
CREATE TABLE risk (job TEXT NOT NULL, publication INTEGER NOT NULL, published_at TEXT NOT NULL,
    model INTEGER NOT NULL, symbol TEXT NOT NULL, origin TEXT NOT NULL, step INTEGER NOT NULL, time
    TEXT NOT NULL, level REAL NOT NULL, var REAL, es REAL, status TEXT NOT NULL, volatility REAL,
    PRIMARY KEY (publication, symbol, step, level)) WITHOUT ROWID;
CREATE VIEW latest_risk AS SELECT * FROM risk WHERE publication IN (SELECT max(publication) FROM
    publications GROUP BY job);
CREATE TABLE risk_scores (job TEXT NOT NULL, symbol TEXT NOT NULL, origin TEXT NOT NULL, step
    INTEGER NOT NULL, level REAL NOT NULL, publication INTEGER NOT NULL, var REAL, loss REAL,
    exception INTEGER, PRIMARY KEY (job, origin, symbol, step, level)) WITHOUT ROWID;
