-- The specs that the rewriter wrote. Their sweeps, trials and races are like any other's, but they
-- are not in `specs`, so that no command takes one for a kernel of the user's.
CREATE TABLE rewritten_specs (
    name   TEXT NOT NULL, -- of the kernel that it was written from
    hash   TEXT NOT NULL,
    space  TEXT NOT NULL, -- a hash of its value lists and constraints
    bundle TEXT NOT NULL, -- JSON: its text and its source
    PRIMARY KEY (name, hash, space)
) STRICT;

-- How each sweep of a rewritten spec ended. Rows are only ever added.
CREATE TABLE rewrites (
    sweep       INTEGER NOT NULL REFERENCES sweeps, -- of the user's own spec
    own_space   TEXT NOT NULL,    -- a hash of that spec's value lists and constraints
    measured_at TEXT NOT NULL,
    hash        TEXT NOT NULL,    -- of the rewritten spec, like `space`
    space       TEXT NOT NULL,
    is_fresh    INTEGER NOT NULL, -- whether `--fresh` asked for it, which ends the earlier rows
    winner      TEXT,             -- JSON: a config; NULL like the next two if none beat the user's source
    changes     TEXT,             -- JSON: what that config does to the kernel, in words
    gain        TEXT,             -- JSON: the config of the user's spec that it beat, and by how much
    PRIMARY KEY (sweep, own_space, measured_at, hash, space)
) STRICT;
