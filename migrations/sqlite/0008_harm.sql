ALTER TABLE overviews ADD COLUMN project TEXT;
ALTER TABLE overviews ADD COLUMN title TEXT;

-- How much a boundary hurt, as `Harm::rank` gives it, and the part of that which is for its losses.
ALTER TABLE boundaries ADD COLUMN harm BIGINT NOT NULL DEFAULT 0;
ALTER TABLE boundaries ADD COLUMN lost BIGINT NOT NULL DEFAULT 0;
-- Earlier boundaries rank as having one finding of their worst severity, until they are rescored.
UPDATE boundaries SET harm = 65536 + 16777216 *
    CASE WHEN body LIKE '%"severity":"critical","repaired":false%' THEN 3 ELSE 2 END
WHERE body LIKE '%"severity":"critical","repaired":false%'
    OR body LIKE '%"severity":"warning","repaired":false%';
CREATE INDEX boundaries_by_harm ON boundaries (harm, timestamp, id, agent) WHERE harm > 0;
CREATE INDEX boundaries_that_hurt ON boundaries (session_id, harm) WHERE harm > 0;

-- Versions are compared generation by generation.
DROP INDEX boundaries_by_version;
CREATE INDEX boundaries_by_version ON boundaries (
    agent, version, timestamp, session_id, generation,
    verdict, detail_kept, summary_length, turns, cost_tokens, cost
) WHERE version IS NOT NULL;
