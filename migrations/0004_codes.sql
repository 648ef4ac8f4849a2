-- Specs that differ only in comments and layout have different hashes and one code, and share their
-- sweeps. src/store/codes.rs fills in the codes of the old rows.
CREATE TABLE codes (
    hash TEXT PRIMARY KEY, -- of a spec, or of a rewritten spec
    code TEXT NOT NULL     -- the same hash, taken without comments and layout
) STRICT, WITHOUT ROWID;

CREATE INDEX same_code ON codes (code);

-- Where the spec or source was last swept from, in full, if that is known. Kernels of two projects may
-- share a name, and then neither is an old version of the other.
ALTER TABLE specs ADD COLUMN folder TEXT;
