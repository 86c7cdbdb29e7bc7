-- Gives the plan $1, which has no objects, those of the loads $2.
WITH plan AS (
    UPDATE longhaul.ExecutionPlan SET Patterns = $2::jsonb -> 'configurations' WHERE PlanName = $1
)
INSERT INTO longhaul.ExecutionPlan_LoadObject
SELECT $1, o ->> 'table', place, o ->> 'configuration', o ->> 'like', o ->> 'into', o ->> 'layer', o ->> 'dataflow',
       o ->> 'type', o ->> 'part', o -> 'after', o -> 'drop', o -> 'set', coalesce(o ->> 'on_error', 'continue'), o -> 'tables'
FROM jsonb_array_elements($2::jsonb -> 'objects') WITH ORDINALITY AS object (o, place)
