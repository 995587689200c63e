-- Schema 1. A step that has been released never changes.

CREATE TABLE jobs (name TEXT PRIMARY KEY, current INTEGER, previous INTEGER, baseline INTEGER,
    pinned INTEGER, last_tick REAL, last_success REAL, fingerprint TEXT, marks TEXT);

CREATE TABLE runs (id INTEGER PRIMARY KEY, job TEXT NOT NULL, state TEXT NOT NULL, scheduled
    INTEGER, step INTEGER, restarts INTEGER, exit_status INTEGER, queued_at REAL, started_at REAL,
    ended_at REAL, fingerprint TEXT, message TEXT, document TEXT, summary TEXT);

CREATE VIEW models AS SELECT id AS model, job, json_extract(summary, '$.verdict') AS verdict,
    message AS reason FROM runs WHERE state = 'succeeded';

CREATE TABLE publications (publication INTEGER PRIMARY KEY AUTOINCREMENT, job TEXT NOT NULL,
    published_at TEXT NOT NULL, model INTEGER NOT NULL, baseline INTEGER, kind TEXT, target TEXT,
    newest TEXT, fingerprint TEXT);

CREATE INDEX publications_by_job ON publications (job, publication);

CREATE TABLE forecasts (job TEXT NOT NULL, publication INTEGER NOT NULL, published_at TEXT NOT
    NULL, model INTEGER NOT NULL, symbol TEXT NOT NULL, origin TEXT NOT NULL, origin_value REAL,
    step INTEGER NOT NULL, time TEXT NOT NULL, quantile REAL NOT NULL, value REAL, status TEXT NOT
    NULL, PRIMARY KEY (publication, symbol, step, quantile)) WITHOUT ROWID;

CREATE INDEX forecasts_by_origin ON forecasts (job, symbol, origin, step);

CREATE VIEW latest_forecasts AS SELECT * FROM forecasts WHERE publication IN (SELECT
    max(publication) FROM publications GROUP BY job);

CREATE TABLE scores (job TEXT NOT NULL, symbol TEXT NOT NULL, origin TEXT NOT NULL, step INTEGER
    NOT NULL, publication INTEGER NOT NULL, time TEXT NOT NULL, outcome REAL, loss REAL, covered
    INTEGER, PRIMARY KEY (job, origin, symbol, step)) WITHOUT ROWID;

CREATE TABLE history (job TEXT NOT NULL, symbol TEXT NOT NULL, time TEXT NOT NULL, value REAL,
    PRIMARY KEY (job, symbol, time)) WITHOUT ROWID;
