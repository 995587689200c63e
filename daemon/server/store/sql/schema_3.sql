-- Schema 3 stores each fact once, and keeps running totals of the scores. The documented tables
-- are views, which use nothing that an old client of SQLite lacks.

ALTER TABLE runs ADD COLUMN changes TEXT;

-- Publications that forecast the same thing, and so can be scored together. Exceptions are counted
-- at the highest level of VaR, and where steps are pooled, at the first step that has one.
CREATE TABLE pools (
    pool INTEGER PRIMARY KEY, job TEXT NOT NULL, kind TEXT, target TEXT, quantiles TEXT,
    var_level REAL, var_step INTEGER);

-- What a series of publications was made from. `selection` is the part of the job that chooses its
-- symbols. Outcomes are still to come for the next `open_bars` bars, and have been looked for, with
-- this source's baskets, up to the bar of `scored_through`.
CREATE TABLE sources (
    source INTEGER PRIMARY KEY, job TEXT NOT NULL, pool INTEGER NOT NULL, model INTEGER NOT NULL,
    baseline INTEGER, checksum TEXT, version TEXT, interval INTEGER, is_short INTEGER,
    open_bars INTEGER NOT NULL, scored_through TEXT, selection TEXT, baskets TEXT, document TEXT);
CREATE INDEX sources_by_model ON sources (job, model);

-- A job's newest publication is never deleted, so no number is used twice.
CREATE TABLE published (
    publication INTEGER PRIMARY KEY, job TEXT NOT NULL, source INTEGER NOT NULL,
    published_at TEXT NOT NULL, newest TEXT, next_due INTEGER, fingerprint TEXT,
    data_fingerprint TEXT, book_error TEXT);
CREATE INDEX published_by_job ON published (job);
CREATE INDEX published_by_time ON published (job, published_at);
CREATE INDEX published_by_bar ON published (job, newest);
CREATE INDEX published_by_source ON published (source);

CREATE TABLE latest (job TEXT PRIMARY KEY, publication INTEGER NOT NULL) WITHOUT ROWID;

-- `publication` is the last that had the symbol. It is expected until the job's selection changes.
CREATE TABLE symbols (
    symbol_id INTEGER PRIMARY KEY, job TEXT NOT NULL, name TEXT NOT NULL,
    publication INTEGER NOT NULL, is_expected INTEGER NOT NULL, is_basket INTEGER NOT NULL,
    UNIQUE (job, name));

-- A forecast is of one symbol in one publication. They are numbered in that order, by name.
CREATE TABLE origins (
    forecast INTEGER PRIMARY KEY, publication INTEGER NOT NULL, symbol_id INTEGER NOT NULL,
    origin TEXT NOT NULL, origin_value REAL, volatility REAL);
CREATE INDEX origins_by_publication ON origins (publication);
CREATE INDEX origins_by_symbol ON origins (symbol_id, origin);

CREATE TABLE steps (
    forecast INTEGER NOT NULL, step INTEGER NOT NULL, time TEXT NOT NULL, status TEXT NOT NULL,
    PRIMARY KEY (forecast, step)) WITHOUT ROWID;

CREATE TABLE quantile_values (
    forecast INTEGER NOT NULL, step INTEGER NOT NULL, quantile REAL NOT NULL, value REAL,
    baseline REAL, PRIMARY KEY (forecast, step, quantile)) WITHOUT ROWID;

CREATE TABLE risk_values (
    forecast INTEGER NOT NULL, step INTEGER NOT NULL, level REAL NOT NULL, var REAL, es REAL,
    PRIMARY KEY (forecast, step, level)) WITHOUT ROWID;

-- `time` is NULL if the outcome came at the time that was forecast.
CREATE TABLE step_scores (
    forecast INTEGER NOT NULL, step INTEGER NOT NULL, time TEXT, outcome REAL, loss REAL,
    covered INTEGER, baseline_loss REAL, baseline_covered INTEGER,
    PRIMARY KEY (forecast, step)) WITHOUT ROWID;

CREATE TABLE risk_outcomes (
    forecast INTEGER NOT NULL, step INTEGER NOT NULL, level REAL NOT NULL, loss REAL,
    exception INTEGER, PRIMARY KEY (forecast, step, level)) WITHOUT ROWID;
CREATE INDEX exceptions ON risk_outcomes (step, level, forecast) WHERE exception;

-- A forecast of one book in one publication. `value` is net.
CREATE TABLE books (
    book_forecast INTEGER PRIMARY KEY, publication INTEGER NOT NULL, job TEXT NOT NULL,
    book TEXT NOT NULL, origin TEXT, value REAL);
CREATE INDEX books_by_publication ON books (publication);
CREATE INDEX books_by_name ON books (job, book, origin);

-- `origin` is the holding's own last bar, which is earlier than the book's if its market was shut.
CREATE TABLE holdings (
    book_forecast INTEGER NOT NULL, symbol TEXT NOT NULL, origin TEXT, value REAL,
    PRIMARY KEY (book_forecast, symbol)) WITHOUT ROWID;

-- The book's own row has the symbol '', and the others are contributions.
CREATE TABLE book_values (
    book_forecast INTEGER NOT NULL, step INTEGER NOT NULL, level REAL NOT NULL, symbol TEXT NOT NULL,
    time TEXT, var REAL, es REAL, status TEXT NOT NULL,
    PRIMARY KEY (book_forecast, step, level, symbol)) WITHOUT ROWID;

CREATE TABLE book_outcomes (
    book_forecast INTEGER NOT NULL, step INTEGER NOT NULL, level REAL NOT NULL, var REAL, loss REAL,
    exception INTEGER, PRIMARY KEY (book_forecast, step, level)) WITHOUT ROWID;

-- The bytes in use, at the first publication of each recent hour.
CREATE TABLE sizes (hour INTEGER PRIMARY KEY, bytes INTEGER NOT NULL);

-- Running totals. A period is the first `width` characters of an origin. A detailed grain has a row
-- for each symbol and step, and the others have 0 for both. `compared` counts the outcomes that
-- have a baseline, and `compared_loss` is the model's on those. With one quantile there is no band,
-- and the sums of coverage are NULL.
CREATE TABLE grains (grain TEXT PRIMARY KEY, width INTEGER, is_detailed INTEGER) WITHOUT ROWID;
INSERT INTO grains VALUES ('all', 0, 1), ('month', 7, 1), ('day', 10, 0), ('origin', 19, 0);

CREATE TABLE totals (
    pool INTEGER NOT NULL, grain TEXT NOT NULL, period TEXT NOT NULL, symbol_id INTEGER NOT NULL,
    step INTEGER NOT NULL, outcomes INTEGER, loss REAL, covered INTEGER, compared INTEGER,
    compared_loss REAL, baseline_loss REAL, baseline_covered INTEGER, var_outcomes INTEGER,
    exceptions INTEGER, PRIMARY KEY (pool, grain, period, symbol_id, step)) WITHOUT ROWID;

-- Triggers keep the totals, by inserting into these two views with a sign of 1 or -1. Scores are
-- therefore only inserted and deleted, and are deleted before their forecast is.
CREATE VIEW counted_scores AS SELECT 0 AS sign, * FROM step_scores WHERE 0;
CREATE TRIGGER count_score INSTEAD OF INSERT ON counted_scores BEGIN
    INSERT INTO totals
    SELECT s.pool, g.grain, substr(o.origin, 1, g.width), o.symbol_id * g.is_detailed,
        NEW.step * g.is_detailed, NEW.sign, NEW.sign * coalesce(NEW.loss, 0),
        NEW.sign * NEW.covered, NEW.sign * (NEW.baseline_loss NOTNULL),
        NEW.sign * coalesce(NEW.loss + 0 * NEW.baseline_loss, 0),
        NEW.sign * coalesce(NEW.baseline_loss, 0),
        NEW.sign * coalesce(NEW.baseline_covered, 0 * NEW.covered), 0, 0
    FROM origins o CROSS JOIN published p CROSS JOIN sources s CROSS JOIN grains g
    WHERE o.forecast = NEW.forecast AND p.publication = o.publication AND s.source = p.source
    ON CONFLICT (pool, grain, period, symbol_id, step) DO UPDATE SET
        outcomes = outcomes + excluded.outcomes, loss = loss + excluded.loss,
        covered = covered + excluded.covered, compared = compared + excluded.compared,
        compared_loss = compared_loss + excluded.compared_loss,
        baseline_loss = baseline_loss + excluded.baseline_loss,
        baseline_covered = baseline_covered + excluded.baseline_covered;
END;
CREATE TRIGGER add_score AFTER INSERT ON step_scores BEGIN
    INSERT INTO counted_scores VALUES (1, NEW.forecast, NEW.step, NEW.time, NEW.outcome, NEW.loss,
        NEW.covered, NEW.baseline_loss, NEW.baseline_covered);
END;
CREATE TRIGGER remove_score BEFORE DELETE ON step_scores BEGIN
    INSERT INTO counted_scores VALUES (-1, OLD.forecast, OLD.step, OLD.time, OLD.outcome, OLD.loss,
        OLD.covered, OLD.baseline_loss, OLD.baseline_covered);
END;

CREATE VIEW counted_risk AS SELECT 0 AS sign, * FROM risk_outcomes WHERE 0;
CREATE TRIGGER count_risk INSTEAD OF INSERT ON counted_risk WHEN NEW.exception NOTNULL BEGIN
    INSERT INTO totals
    SELECT s.pool, g.grain, substr(o.origin, 1, g.width), o.symbol_id * g.is_detailed,
        NEW.step * g.is_detailed, 0, 0, 0, 0, 0, 0, 0, NEW.sign, NEW.sign * NEW.exception
    FROM origins o CROSS JOIN published p CROSS JOIN sources s CROSS JOIN pools l
        CROSS JOIN grains g
    WHERE o.forecast = NEW.forecast AND p.publication = o.publication AND s.source = p.source
        AND l.pool = s.pool AND NEW.level = l.var_level
        AND (g.is_detailed OR NEW.step = l.var_step)
    ON CONFLICT (pool, grain, period, symbol_id, step) DO UPDATE SET
        var_outcomes = var_outcomes + excluded.var_outcomes,
        exceptions = exceptions + excluded.exceptions;
END;
CREATE TRIGGER add_risk AFTER INSERT ON risk_outcomes BEGIN
    INSERT INTO counted_risk VALUES (1, NEW.forecast, NEW.step, NEW.level, NEW.loss, NEW.exception);
END;
CREATE TRIGGER remove_risk BEFORE DELETE ON risk_outcomes BEGIN
    INSERT INTO counted_risk VALUES (-1, OLD.forecast, OLD.step, OLD.level, OLD.loss, OLD.exception);
END;

-- Each symbol's last bars, for charts, as JSON: [[time, value], ...].
CREATE TABLE last_bars (
    job TEXT NOT NULL, symbol TEXT NOT NULL, bars TEXT NOT NULL, PRIMARY KEY (job, symbol));
INSERT INTO last_bars
SELECT job, symbol, json_group_array(
    json_array(time, iif(abs(value) < 1e999, json(quote(value)), NULL)))
FROM history GROUP BY job, symbol;
DROP TABLE history;
CREATE VIEW history AS
SELECT job, symbol, json_extract(bar.value, '$[0]') AS time,
    1.0 * json_extract(bar.value, '$[1]') AS value
FROM last_bars CROSS JOIN json_each(bars) bar;

-- Rows of schema 1 lack some facts, and get the nearest thing that is known.

UPDATE runs SET summary = json_set(summary, '$.reach',
    json_object('last', datetime(ended_at, 'unixepoch')))
WHERE summary NOTNULL AND json_extract(summary, '$.reach.last') ISNULL;

UPDATE publications SET next_due = strftime('%s', newest, '+4 days') WHERE next_due ISNULL;

UPDATE publications SET interval = iif(length(newest) = 10, 86400,
    (SELECT min(strftime('%s', time) - strftime('%s', origin)) FROM forecasts f
     WHERE f.publication = publications.publication))
WHERE interval ISNULL;

-- The rows move.

CREATE TEMP TABLE placed AS
SELECT publication, var_level, var_step,
    dense_rank() OVER (ORDER BY job, kind, target, quantiles, var_level, var_step) AS pool,
    dense_rank() OVER (ORDER BY job, kind, target, quantiles, var_level, var_step, model, baseline,
        checksum, version, interval, document) AS source
FROM publications LEFT JOIN
    (SELECT publication, max(level) AS var_level, min(step) AS var_step FROM risk GROUP BY 1)
    USING (publication);

INSERT INTO pools
SELECT pool, job, kind, target, quantiles, var_level, var_step
FROM placed JOIN publications USING (publication) GROUP BY pool;

INSERT INTO sources
SELECT source, job, pool, model, baseline, checksum, version, interval,
    json_extract(stated, '$.risk.side') IS 'short', 0, newest,
    json_extract(stated, '$.data.database', '$.data.table', '$.data.query', '$.data.symbol',
        '$.data.symbols', '$.data.time', '$.data.resample'),
    json_extract(stated, '$.data.baskets'), document
FROM (SELECT source, pool, max(publication) AS publication FROM placed GROUP BY source)
    JOIN (SELECT *, coalesce(document, (SELECT document FROM runs WHERE id = model)) AS stated
          FROM publications) USING (publication);

INSERT INTO published
SELECT publication, job, source, published_at, newest, next_due, fingerprint, data_fingerprint,
    NULL
FROM placed JOIN publications USING (publication) ORDER BY publication;

INSERT INTO latest SELECT job, max(publication) FROM published GROUP BY job;

UPDATE sources SET open_bars = 2 + coalesce(json_extract(document, '$.horizon'), 0)
WHERE source IN (SELECT source FROM latest JOIN published USING (publication));

INSERT INTO symbols
SELECT NULL, f.job, f.symbol, f.publication, own.selection IS newest.selection,
    EXISTS (SELECT 1 FROM json_each(own.baskets) WHERE key = f.symbol)
FROM (SELECT job, symbol, max(publication) AS publication FROM forecasts GROUP BY job, symbol) f
    JOIN published p ON p.publication = f.publication JOIN sources own ON own.source = p.source
    JOIN latest ON latest.job = f.job JOIN published q ON q.publication = latest.publication
    JOIN sources newest ON newest.source = q.source
ORDER BY f.job, f.symbol;

INSERT INTO origins
SELECT NULL, f.publication, y.symbol_id, f.origin, f.origin_value,
    (SELECT volatility FROM risk r WHERE r.publication = f.publication AND r.symbol = f.symbol)
FROM forecasts f CROSS JOIN symbols y WHERE y.job = f.job AND y.name = f.symbol
GROUP BY f.publication, f.symbol ORDER BY f.publication, f.symbol;

CREATE TEMP VIEW moved AS
SELECT forecast, o.publication, y.job, y.name AS symbol, origin
FROM origins o CROSS JOIN symbols y USING (symbol_id);

INSERT INTO steps
SELECT m.forecast, step, time, status FROM moved m CROSS JOIN forecasts USING (publication, symbol)
GROUP BY m.forecast, step;

INSERT INTO quantile_values
SELECT m.forecast, step, quantile, value, baseline
FROM moved m CROSS JOIN forecasts USING (publication, symbol);

INSERT INTO risk_values
SELECT m.forecast, step, level, var, es FROM moved m CROSS JOIN risk USING (publication, symbol);

INSERT INTO step_scores
SELECT m.forecast, s.step, nullif(s.time, t.time), outcome, loss, covered, baseline_loss,
    baseline_covered
FROM moved m CROSS JOIN scores s USING (job, origin, symbol, publication) CROSS JOIN steps t
WHERE t.forecast = m.forecast AND t.step = s.step;

INSERT INTO risk_outcomes
SELECT m.forecast, step, level, loss, exception
FROM moved m CROSS JOIN risk_scores USING (job, origin, symbol, publication);

DROP VIEW moved;
DROP TABLE placed;
DROP VIEW models;
DROP VIEW latest_forecasts;
DROP VIEW latest_risk;
DROP TABLE forecasts;
DROP TABLE risk;
DROP TABLE scores;
DROP TABLE risk_scores;
DROP TABLE publications;

-- The documented tables. Their joins give a plain SELECT the rows in the order of publication.

CREATE VIEW publications AS
SELECT p.publication, p.job, p.published_at, s.model, s.baseline, l.kind, l.target, p.newest,
    p.fingerprint, s.checksum, s.version, p.data_fingerprint, s.document, p.next_due, s.interval,
    l.quantiles
FROM published p NOT INDEXED CROSS JOIN sources s USING (source) CROSS JOIN pools l USING (pool);

CREATE VIEW forecasts AS
SELECT y.job, o.publication, p.published_at, s.model, y.name AS symbol, o.origin, o.origin_value,
    t.step, t.time, v.quantile, v.value, t.status, v.baseline, l.kind, l.target
FROM origins o JOIN symbols y USING (symbol_id)
    CROSS JOIN published p ON p.publication = o.publication
    CROSS JOIN sources s USING (source) CROSS JOIN pools l USING (pool)
    CROSS JOIN steps t USING (forecast) CROSS JOIN quantile_values v USING (forecast, step);

CREATE VIEW risk AS
SELECT y.job, o.publication, p.published_at, s.model, y.name AS symbol, o.origin, t.step, t.time,
    v.level, v.var, v.es, t.status, o.volatility
FROM origins o JOIN symbols y USING (symbol_id)
    CROSS JOIN published p ON p.publication = o.publication CROSS JOIN sources s USING (source)
    CROSS JOIN steps t USING (forecast) CROSS JOIN risk_values v USING (forecast, step);

-- The order of these joins keeps a reader's own conditions from leading it through old rows.
CREATE VIEW latest_forecasts AS
SELECT n.job, o.publication, p.published_at, s.model, y.name AS symbol, o.origin, o.origin_value,
    t.step, t.time, v.quantile, v.value, t.status, v.baseline, l.kind, l.target
FROM latest n CROSS JOIN published p USING (publication) CROSS JOIN sources s USING (source)
    CROSS JOIN pools l USING (pool) CROSS JOIN origins o USING (publication)
    CROSS JOIN symbols y USING (symbol_id)
    CROSS JOIN steps t USING (forecast) CROSS JOIN quantile_values v USING (forecast, step);

CREATE VIEW latest_risk AS
SELECT n.job, o.publication, p.published_at, s.model, y.name AS symbol, o.origin, t.step, t.time,
    v.level, v.var, v.es, t.status, o.volatility
FROM latest n CROSS JOIN published p USING (publication) CROSS JOIN sources s USING (source)
    CROSS JOIN origins o USING (publication) CROSS JOIN symbols y USING (symbol_id)
    CROSS JOIN steps t USING (forecast) CROSS JOIN risk_values v USING (forecast, step);

CREATE VIEW scores AS
SELECT y.job, y.name AS symbol, o.origin, c.step, o.publication, coalesce(c.time, t.time) AS time,
    c.outcome, c.loss, c.covered, c.baseline_loss, c.baseline_covered
FROM origins o JOIN symbols y USING (symbol_id)
    CROSS JOIN step_scores c USING (forecast) CROSS JOIN steps t USING (forecast, step);

CREATE VIEW risk_scores AS
SELECT y.job, y.name AS symbol, o.origin, r.step, r.level, o.publication, v.var, r.loss, r.exception
FROM origins o JOIN symbols y USING (symbol_id)
    CROSS JOIN risk_outcomes r USING (forecast)
    CROSS JOIN risk_values v USING (forecast, step, level);

CREATE VIEW book_risk AS
SELECT b.job, b.publication, p.published_at, s.model, b.book, b.origin, v.step, v.time, v.level,
    nullif(v.symbol, '') AS symbol, CASE v.symbol WHEN '' THEN b.value ELSE h.value END AS value,
    v.var, v.es, v.status
FROM books b CROSS JOIN published p USING (publication) CROSS JOIN sources s USING (source)
    CROSS JOIN book_values v USING (book_forecast)
    LEFT JOIN holdings h ON h.book_forecast = b.book_forecast AND h.symbol = v.symbol;

CREATE VIEW latest_book_risk AS
SELECT n.job, b.publication, p.published_at, s.model, b.book, b.origin, v.step, v.time, v.level,
    nullif(v.symbol, '') AS symbol, CASE v.symbol WHEN '' THEN b.value ELSE h.value END AS value,
    v.var, v.es, v.status
FROM latest n CROSS JOIN books b USING (publication) CROSS JOIN published p USING (publication)
    CROSS JOIN sources s USING (source) CROSS JOIN book_values v USING (book_forecast)
    LEFT JOIN holdings h ON h.book_forecast = b.book_forecast AND h.symbol = v.symbol;

CREATE VIEW book_scores AS
SELECT b.job, b.book, b.origin, r.step, r.level, b.publication, r.var, r.loss, r.exception
FROM books b CROSS JOIN book_outcomes r USING (book_forecast);
