-- What a model is asked about a session's pins, and what it answered. Rows with no answer are the
-- queue. A model is slow and not reproducible to the bit, so the analysis only reads these.
CREATE TABLE judgements (
    session_id BIGINT NOT NULL REFERENCES sessions ON DELETE CASCADE,
    text_hash  TEXT NOT NULL,    -- of what a compaction left
    question   TEXT NOT NULL,    -- a hash of that and the claim
    number     BIGINT NOT NULL,  -- an event that holds the text
    claim      TEXT,             -- a JSON string, which can hold a NUL; null once it is answered
    quiet      BOOLEAN NOT NULL, -- what the answer raises notifies nobody
    due_at     BIGINT,           -- when a replica may take it; null once it is answered
    model      TEXT,             -- null if no model answered, so that a rescore asks again
    sequence   BIGINT,           -- its session's `answers` when it was answered
    answer     TEXT,
    PRIMARY KEY (session_id, text_hash, question)
);
CREATE INDEX judgements_due ON judgements (due_at, session_id) WHERE due_at IS NOT NULL;

-- How often answers have been stored for it, and how many of those times its results cover.
ALTER TABLE sessions ADD COLUMN answers BIGINT NOT NULL DEFAULT 0;
ALTER TABLE sessions ADD COLUMN judged BIGINT NOT NULL DEFAULT 0;
-- Whether its results have a pin that is pending.
ALTER TABLE sessions ADD COLUMN awaits_answers BOOLEAN NOT NULL DEFAULT FALSE;
