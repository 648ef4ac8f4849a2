-- Outcomes belong to the answer that they were checked against, so `answer` joins a sweep's key.
-- SQLite cannot change a key in place. src/store/answers.rs fills in the answers of the old rows.
PRAGMA defer_foreign_keys = ON;
CREATE TEMP TABLE old_sweeps AS SELECT * FROM sweeps;
DROP TABLE sweeps;
CREATE TABLE sweeps (
    key     INTEGER PRIMARY KEY,
    hash    TEXT NOT NULL,
    device  INTEGER NOT NULL REFERENCES devices,
    problem TEXT NOT NULL,            -- JSON: sizes, types and cache mode
    answer  TEXT NOT NULL DEFAULT '', -- JSON: the baseline, if the right answer comes from it
    UNIQUE (hash, device, problem, answer)
) STRICT;
INSERT INTO sweeps (key, hash, device, problem) SELECT * FROM old_sweeps;
DROP TABLE old_sweeps;

-- Each is NULL in a race that is older than this migration.
ALTER TABLE races ADD COLUMN coverage TEXT; -- JSON: the sizes and scalars that the winner was checked with
ALTER TABLE races ADD COLUMN name TEXT;     -- of the spec that was swept
ALTER TABLE races ADD COLUMN space TEXT;    -- a hash of that spec's value lists and constraints

-- A config's failure at any size narrows where it is served.
CREATE INDEX failures ON trials (config) WHERE outcome IN ('wrong', 'crashed');
