-- Removing a session is itself a forgetting, so it leaves a trace that is never removed.

CREATE TABLE tombstones (
    session_id BIGINT PRIMARY KEY,
    agent      TEXT NOT NULL,
    session    TEXT NOT NULL,
    removed_at BIGINT NOT NULL,
    purged     BOOLEAN NOT NULL, -- false while some of its events are still to be deleted
    wiped      BOOLEAN NOT NULL, -- false while an erasure may have left copies of them on disk
    body       TEXT NOT NULL
);
CREATE INDEX tombstones_by_session ON tombstones (agent, session);
CREATE INDEX tombstones_to_purge ON tombstones (session_id) WHERE NOT purged;
CREATE INDEX tombstones_to_wipe ON tombstones (session_id) WHERE NOT wiped;
CREATE INDEX tombstones_by_time ON tombstones (removed_at, session_id);
