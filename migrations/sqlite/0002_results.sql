-- Summaries, boundaries and states can be rebuilt from the log. Each body is the whole record, and
-- the other columns repeat the parts of it that queries need.

-- Agents' totals are read from this alone, which is several times quicker than the table.
CREATE INDEX sessions_counted ON sessions (agent, received_at, events);

CREATE TABLE summaries (
    session_id     BIGINT PRIMARY KEY REFERENCES sessions ON DELETE CASCADE,
    agent          TEXT NOT NULL,
    session        TEXT NOT NULL,
    parent_session TEXT,
    version        TEXT,
    started_at     BIGINT NOT NULL,
    ended          BOOLEAN NOT NULL,
    action         TEXT NOT NULL,
    body           TEXT NOT NULL
);
-- With the names in it, a search that finds nothing never reads the table.
CREATE INDEX summaries_by_time ON summaries (started_at, session_id, agent, session, action);
CREATE INDEX summaries_by_agent ON summaries (agent, started_at, session_id);
CREATE INDEX summaries_by_session ON summaries (session);
CREATE INDEX summaries_by_parent ON summaries (parent_session) WHERE parent_session IS NOT NULL;
CREATE INDEX summaries_with_advice ON summaries (agent, action) WHERE action <> 'none';
CREATE INDEX summaries_ended ON summaries (agent, ended) WHERE ended;

CREATE TABLE boundaries (
    id             TEXT PRIMARY KEY,
    session_id     BIGINT NOT NULL REFERENCES sessions ON DELETE CASCADE,
    agent          TEXT NOT NULL,
    session        TEXT NOT NULL,
    generation     BIGINT NOT NULL,
    timestamp      BIGINT NOT NULL,
    version        TEXT,
    verdict        TEXT NOT NULL,
    accounting     TEXT,
    detail_kept    REAL,
    summary_length BIGINT,
    -- The rent of the generation that ended here; null if it is mostly an estimate.
    turns          BIGINT,
    cost_tokens    REAL,
    cost           REAL,
    body           TEXT NOT NULL
);
CREATE INDEX boundaries_by_generation ON boundaries (session_id, generation);
-- With the filters in them, a list that finds little never reads the table.
CREATE INDEX boundaries_by_time ON boundaries (timestamp, generation, id, version);
CREATE INDEX boundaries_by_verdict ON boundaries (verdict, timestamp, generation, id, agent);
CREATE INDEX boundaries_by_agent ON boundaries (agent, timestamp, generation, id, verdict, version);
CREATE INDEX boundaries_by_session ON boundaries (session, timestamp, generation, id);
-- These two hold all that totals and comparisons read, which keeps those away from the bodies.
CREATE INDEX boundaries_counted ON boundaries (agent, verdict, accounting);
CREATE INDEX boundaries_by_version ON boundaries (
    agent, version, timestamp, session_id,
    verdict, detail_kept, summary_length, turns, cost_tokens, cost
) WHERE version IS NOT NULL;

CREATE TABLE states (
    session_id BIGINT NOT NULL REFERENCES sessions ON DELETE CASCADE,
    number     BIGINT NOT NULL, -- it covers the events up to this number
    newest     BIGINT NOT NULL, -- the latest timestamp among them
    version    BIGINT NOT NULL,
    body       BLOB NOT NULL,
    PRIMARY KEY (session_id, number)
);

CREATE TABLE calibrations (
    agent      TEXT NOT NULL,
    name       TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    body       TEXT NOT NULL,
    PRIMARY KEY (agent, name)
);
