-- Records the loads $2 of the run $1, and for a plan's run the outcome $3 and how each object's tables stand.
WITH run AS (
    UPDATE longhaul.Run SET Loads = $2 WHERE RunID = $1 RETURNING Loads, SnapshotTime
),
plan AS (
    UPDATE longhaul.ExecutionPlan
    SET LastSnapshot = SnapshotTime, LastRunAt = now(), LastOutcome = $3, LastMessage = NULL
    FROM run
    WHERE PlanName = Loads ->> 'plan'
    RETURNING PlanName, Loads
)
UPDATE longhaul.ExecutionPlan_LoadObject stored
SET LastTables = o -> 'tables'
FROM plan, jsonb_array_elements(Loads -> 'objects') AS o
WHERE stored.PlanName = plan.PlanName AND TablePattern = o ->> 'table'
