-- The plan $1, or all of them. `loads` is as in managed/loads.h.
SELECT PlanName, LastOutcome, LastMessage, to_char(LastRunAt, 'YYYY-MM-DD HH24:MI:SS "UTC"') AS LastRunAt,
       to_char(LastSnapshot, 'YYYY-MM-DD HH24:MI:SS "UTC"') AS LastSnapshot,
       jsonb_build_object(
           'name', 'plan ' || PlanName, 'plan', PlanName, 'has_run', LastSnapshot IS NOT NULL, 'configurations', Patterns,
           'objects', (SELECT jsonb_agg(jsonb_strip_nulls(jsonb_build_object(
                                  'configuration', Configuration, 'table', TablePattern, 'into', IntoTable, 'layer', Layer,
                                  'dataflow', Dataflow, 'type', Type, 'part', Part, 'after', AfterTables,
                                  'like', LikePattern,
                                  'drop', DropColumns, 'set', SetColumns, 'on_error', OnError, 'tables', LastTables))
                                        ORDER BY Position)
                       FROM longhaul.ExecutionPlan_LoadObject o
                       WHERE o.PlanName = p.PlanName)) AS loads
FROM longhaul.ExecutionPlan p
WHERE PlanName = coalesce($1, PlanName)
ORDER BY PlanName
