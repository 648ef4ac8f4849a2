-- Rows of `trials`, `races` and `ceilings` are only ever added. For each key, the latest counts.
-- Times of day are RFC 3339 in UTC, so they sort as text. JSON objects have sorted keys, so equal
-- values are equal as text.

CREATE TABLE specs (
    name     TEXT NOT NULL,
    hash     TEXT NOT NULL, -- of all that decides what runs
    bundle   TEXT NOT NULL, -- JSON: the spec's text and its flattened source, as last swept
    swept_at TEXT NOT NULL,
    PRIMARY KEY (name, hash)
) STRICT;

CREATE TABLE devices (
    key    INTEGER PRIMARY KEY,
    id     TEXT NOT NULL,
    driver TEXT NOT NULL,
    fields TEXT NOT NULL, -- JSON: the raw fields, the limits, and the version of the ID's scheme
    UNIQUE (id, driver)
) STRICT;

-- One version of a kernel, on one device and driver, for one problem.
CREATE TABLE sweeps (
    key     INTEGER PRIMARY KEY,
    hash    TEXT NOT NULL,
    device  INTEGER NOT NULL REFERENCES devices,
    problem TEXT NOT NULL, -- JSON: sizes, types and cache mode
    UNIQUE (hash, device, problem)
) STRICT;

CREATE TABLE trials (
    sweep       INTEGER NOT NULL REFERENCES sweeps,
    config      TEXT NOT NULL, -- JSON
    measured_at TEXT NOT NULL,
    outcome     TEXT NOT NULL,
    detail      TEXT,          -- why it failed
    samples_ns  TEXT,          -- JSON: the raw samples of an `ok` trial
    estimate_ns INTEGER,       -- the time by which the search ranks it
    clock       TEXT,          -- `device` or `host`
    limit_name  TEXT,          -- for `timed_out`: the option that set the limit
    limit_ns    INTEGER,
    origin      TEXT,          -- the host's name, and the shard if it was one
    is_fresh    INTEGER NOT NULL DEFAULT 0, -- whether `--fresh` asked for it
    PRIMARY KEY (sweep, config, measured_at)
) STRICT, WITHOUT ROWID;

-- Only `--fresh` overturns a wrong result. A later trial from a store that never saw it does not.
CREATE VIEW convictions AS
SELECT sweep, config FROM trials AS wrong
WHERE outcome = 'wrong' AND NOT EXISTS (
    SELECT 1 FROM trials
    WHERE (sweep, config) = (wrong.sweep, wrong.config) AND measured_at > wrong.measured_at AND is_fresh);

CREATE TABLE races (
    sweep       INTEGER NOT NULL REFERENCES sweeps,
    measured_at TEXT NOT NULL,
    winner      TEXT NOT NULL,    -- JSON: a config
    any_size    INTEGER NOT NULL, -- whether the winner also passed at awkward sizes
    evidence    TEXT NOT NULL,    -- JSON: the verdict and the intervals
    field       TEXT NOT NULL,    -- JSON: the contenders, and the finalists' raw samples
    PRIMARY KEY (sweep, measured_at, winner)
) STRICT;

-- The parts of a sweep that `sweep --shard` has begun.
CREATE TABLE shards (
    sweep       INTEGER NOT NULL REFERENCES sweeps,
    count       INTEGER NOT NULL,
    number      INTEGER NOT NULL, -- from 0
    is_finished INTEGER NOT NULL,
    PRIMARY KEY (sweep, count, number)
) STRICT;

CREATE TABLE ceilings (
    device      INTEGER NOT NULL REFERENCES devices,
    measured_at TEXT NOT NULL,
    fields      TEXT NOT NULL, -- JSON: the measured rates and latencies
    PRIMARY KEY (device, measured_at)
) STRICT;
