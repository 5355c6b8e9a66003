-- A summary is what a compaction writes.
ALTER TABLE summaries RENAME TO overviews;
-- A boundary's count of the turns after it is worked out from this. If null, its body has that.
ALTER TABLE overviews ADD COLUMN turns BIGINT;

-- The findings that belong to no boundary. They seldom change, while an overview does at every
-- event. If a session has no row, its overview's body has whatever there is.
CREATE TABLE session_findings (
    session_id BIGINT PRIMARY KEY REFERENCES sessions ON DELETE CASCADE,
    body       TEXT NOT NULL
);

-- The version of the analysis that made its results.
ALTER TABLE sessions ADD COLUMN analysis BIGINT NOT NULL DEFAULT 1;

-- What a boundary found of the pins. It seldom changes, and is often what the one before found.
CREATE TABLE pin_reports (
    session_id BIGINT NOT NULL REFERENCES sessions ON DELETE CASCADE,
    digest     TEXT NOT NULL, -- a hash of the body
    body       TEXT NOT NULL,
    PRIMARY KEY (session_id, digest)
);
-- The digest of its reports. If null, its body has whatever there is.
ALTER TABLE boundaries ADD COLUMN pin_reports TEXT;

-- States are caches, and those of the first analysis are of no use to a later one.
DELETE FROM states;
-- A JSON array: the events up to `number` that it does not cover, since they come later in time.
ALTER TABLE states ADD COLUMN passed_over TEXT NOT NULL DEFAULT '[]';
