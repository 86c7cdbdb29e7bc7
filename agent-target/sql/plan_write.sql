-- Gives the plan $1, which has no objects, those of the loads $2.
INSERT INTO longhaul.ExecutionPlan_LoadObject
SELECT $1, o ->> 'table', place, o ->> 'configuration', o ->> 'into', o ->> 'layer', o ->> 'dataflow', o ->> 'type',
       o ->> 'part', o -> 'after', o -> 'drop', o -> 'set', coalesce(o ->> 'on_error', 'continue'), o -> 'tables'
FROM jsonb_array_elements($2::jsonb -> 'objects') WITH ORDINALITY AS object (o, place)
