-- Times are microseconds since the Unix epoch throughout.

CREATE TABLE settings (
    id   TEXT PRIMARY KEY, -- a hash of the body
    body TEXT NOT NULL
);

CREATE TABLE sessions (
    id          INTEGER PRIMARY KEY AUTOINCREMENT,
    agent       TEXT NOT NULL,
    session     TEXT NOT NULL,
    events      BIGINT NOT NULL DEFAULT 0,
    newest      BIGINT,                    -- the latest timestamp among its events
    received_at BIGINT NOT NULL DEFAULT 0, -- when its latest event arrived
    scored      BIGINT NOT NULL DEFAULT 0, -- its results cover the events up to this number
    due_at      BIGINT,                    -- since when it has waited for scoring; null if it does not
    epoch       BIGINT NOT NULL DEFAULT 0, -- how often it has been rescored
    settings_id TEXT REFERENCES settings,
    failure     TEXT,                      -- why its scoring is set aside
    UNIQUE (agent, session)
);
CREATE INDEX sessions_due ON sessions (due_at) WHERE due_at IS NOT NULL;

CREATE TABLE events (
    session_id    BIGINT NOT NULL,
    number        BIGINT NOT NULL,
    commit_number BIGINT NOT NULL,
    event_id      TEXT,
    timestamp     BIGINT NOT NULL,
    timed         BOOLEAN NOT NULL,
    quiet         BOOLEAN NOT NULL,
    kind          TEXT NOT NULL,
    record        TEXT, -- what a forget names
    receipt       TEXT,
    body          TEXT NOT NULL,
    PRIMARY KEY (session_id, number)
);
CREATE UNIQUE INDEX events_by_id ON events (session_id, event_id) WHERE event_id IS NOT NULL;
CREATE INDEX events_by_record ON events (record, session_id) WHERE record IS NOT NULL;
