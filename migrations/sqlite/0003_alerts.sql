-- Every row that quotes a session cascades from it, so erasing the session erases them all.

CREATE TABLE alerts (
    id          TEXT PRIMARY KEY,
    session_id  BIGINT REFERENCES sessions ON DELETE CASCADE, -- null if it is about a whole agent
    agent       TEXT NOT NULL,
    session     TEXT,
    state       TEXT NOT NULL,
    severity    TEXT NOT NULL,
    fired_at    BIGINT NOT NULL,
    notified    BOOLEAN NOT NULL,
    silenced_by TEXT,
    body        TEXT NOT NULL
);
CREATE INDEX alerts_of_session ON alerts (session_id, state);
CREATE INDEX alerts_by_time ON alerts (fired_at, id);
CREATE INDEX alerts_by_agent ON alerts (agent, fired_at, id);
CREATE INDEX alerts_by_session ON alerts (session, agent, fired_at, id);
CREATE INDEX alerts_by_state ON alerts (state, fired_at, id, severity);
CREATE INDEX alerts_by_severity ON alerts (severity, fired_at, id, state);
CREATE INDEX alerts_open ON alerts (agent, severity, session_id, state) WHERE state <> 'resolved';
CREATE INDEX alerts_notified ON alerts (id) WHERE notified AND state <> 'resolved';
CREATE INDEX alerts_silenced ON alerts (silenced_by) WHERE silenced_by IS NOT NULL;

CREATE TABLE silences (
    id      TEXT PRIMARY KEY,
    ends_at BIGINT NOT NULL,
    body    TEXT NOT NULL
);
CREATE INDEX silences_by_end ON silences (ends_at);

-- A receiver's row is the lock that replicas take before they change its deliveries.
CREATE TABLE receivers (
    name         TEXT PRIMARY KEY,
    paused_until BIGINT NOT NULL DEFAULT 0 -- from its latest Retry-After
);

-- The outbox and the delivery log.
CREATE TABLE deliveries (
    id          INTEGER PRIMARY KEY AUTOINCREMENT,
    alert_id    TEXT NOT NULL REFERENCES alerts ON DELETE CASCADE,
    receiver    TEXT NOT NULL,
    message_id  TEXT NOT NULL,
    agent       TEXT NOT NULL,
    session     TEXT,
    type        TEXT NOT NULL,
    severity    TEXT NOT NULL,
    grouped     BOOLEAN NOT NULL, -- it waits to go out with others like it
    incident    TEXT,             -- the shared incident that it opens or closes
    state       TEXT NOT NULL DEFAULT 'pending',
    claims      BIGINT NOT NULL DEFAULT 0, -- attempts in all; tells a lease from an older one
    failures    BIGINT NOT NULL DEFAULT 0, -- since it was queued or replayed
    error       TEXT,
    created_at  BIGINT NOT NULL,
    due_at      BIGINT NOT NULL,  -- while it is being sent, the end of the lease
    finished_at BIGINT,
    notice      TEXT              -- dropped once it cannot be sent again
);
-- `state` is in these two so that SQLite prefers them to a walk over a whole backlog.
CREATE INDEX deliveries_of_alert ON deliveries (alert_id, receiver, state, id);
CREATE INDEX deliveries_of_message ON deliveries (message_id, state);
CREATE INDEX deliveries_due ON deliveries (receiver, due_at, id) WHERE state = 'pending';
CREATE INDEX deliveries_by_state ON deliveries (state, id);
CREATE INDEX deliveries_by_agent ON deliveries (agent, created_at);

-- The open alerts of each incident that was opened for a group.
CREATE TABLE incident_members (
    alert_id TEXT NOT NULL REFERENCES alerts ON DELETE CASCADE,
    receiver TEXT NOT NULL,
    incident TEXT NOT NULL,
    PRIMARY KEY (alert_id, receiver)
);
CREATE INDEX incident_members_by_incident ON incident_members (incident);
