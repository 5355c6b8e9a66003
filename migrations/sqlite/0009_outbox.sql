-- The order in which ready deliveries go out: 0 first, 2 last.
ALTER TABLE deliveries ADD COLUMN priority BIGINT NOT NULL DEFAULT 2;
-- The kind of its alert.
ALTER TABLE deliveries ADD COLUMN kind TEXT NOT NULL DEFAULT '';
-- Its group is of any agents.
ALTER TABLE deliveries ADD COLUMN across_agents BOOLEAN NOT NULL DEFAULT FALSE;
-- What the clock read when `due_at` was set. A time in the future shows that it was set back.
ALTER TABLE deliveries ADD COLUMN scheduled_at BIGINT NOT NULL DEFAULT 0;
-- What it does to `incident`.
ALTER TABLE deliveries ADD COLUMN incident_action TEXT;
UPDATE deliveries
SET incident_action = CASE type WHEN 'alert.resolved' THEN 'resolve' ELSE 'trigger' END
WHERE incident IS NOT NULL;

DROP INDEX deliveries_due;
CREATE INDEX deliveries_due ON deliveries (receiver, priority, due_at, id) WHERE state = 'pending';
CREATE INDEX deliveries_scheduled ON deliveries (receiver, scheduled_at) WHERE state = 'pending';
CREATE INDEX deliveries_of_stream ON deliveries (receiver, type, severity, created_at, agent);

-- What the clock read when `paused_until` was set.
ALTER TABLE receivers ADD COLUMN paused_at BIGINT NOT NULL DEFAULT 0;

-- An alert with an incident of its own has a row too. These are as the receiver last heard.
ALTER TABLE incident_members ADD COLUMN escalation BIGINT NOT NULL DEFAULT 0;
ALTER TABLE incident_members ADD COLUMN acknowledged BOOLEAN NOT NULL DEFAULT FALSE;
UPDATE incident_members SET acknowledged = TRUE
WHERE alert_id IN (SELECT id FROM alerts WHERE state = 'acknowledged');
