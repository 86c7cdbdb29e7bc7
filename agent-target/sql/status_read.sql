-- All that the command status shows, as JSON. $1 is the server process that holds the lock, or NULL.
WITH queued AS (
    SELECT TableID, count(*) FILTER (WHERE NOT Applied) AS errors, count(*) FILTER (WHERE Applied) AS discarded
    FROM longhaul.ReplQueue
    WHERE NOT Applied OR Outcome = 'discarded'
    GROUP BY TableID
),
-- A job records its progress every second, for one run at a time.
live AS (
    SELECT * FROM longhaul.Progress
    WHERE $1::int IS NOT NULL AND UpdatedAt > now() - interval '10 s'
    ORDER BY UpdatedAt DESC
    LIMIT 1
),
run AS (
    SELECT *, $1 IS NOT NULL AND RunID = coalesce((SELECT RunID FROM live), RunID) AS attended FROM longhaul.Run
),
tab AS (
    SELECT RunID, SchemaName, TableName, SizeBytes, RowsLoaded, UpdatedAt,
           CASE WHEN t.State <> 'IN PROCESS' THEN lower(t.State)
                WHEN StartedAt IS NULL THEN 'waiting'
                WHEN attended THEN 'loading'
                ELSE 'unfinished' END AS state,
           CASE t.State WHEN 'COMPLETED' THEN 1 ELSE greatest(Share, 0) END AS share,
           greatest(SizeBytes, 8192) AS weight,
           round(RowsLoaded / nullif(greatest(extract(epoch FROM UpdatedAt - StartedAt), 0), 0)) AS rate,
           coalesce(errors, 0) AS errors, coalesce(discarded, 0) AS discarded
    FROM longhaul.RunTable t
    JOIN run USING (RunID)
    LEFT JOIN queued USING (TableID)
    WHERE NOT (SchemaName = 'pg_catalog' AND SizeBytes = 0) -- Every run has large objects, and few databases do.
),
tabs AS (
    SELECT RunID, sum(RowsLoaded) AS rows, sum(errors) AS errors, sum(discarded) AS discarded,
           sum(share * weight) / sum(weight) AS share, bool_or(state = 'failed') AS failed,
           json_agg(json_build_object(
               'schema', SchemaName, 'name', TableName, 'state', state, 'rows', RowsLoaded, 'share', share,
               'size_bytes', SizeBytes, 'rows_per_second', rate, 'errors', errors, 'discarded', discarded,
               'last_progress', date_trunc('second', UpdatedAt),
               'seconds_since_progress', floor(extract(epoch FROM clock_timestamp() - UpdatedAt)))
               ORDER BY state = 'failed' DESC, errors > 0 DESC, state IN ('loading', 'unfinished') DESC, SizeBytes DESC,
                        SchemaName COLLATE "C", TableName COLLATE "C") AS list
    FROM tab
    GROUP BY RunID
),
-- A step that is still pending when its run has ended has failed.
steps AS (
    SELECT RunID, count(*) AS pending, json_agg(Title ORDER BY StepNo) FILTER (WHERE run.State = 'ENDED') AS failed
    FROM longhaul.SchemaStep s
    JOIN run USING (RunID)
    WHERE s.State = 'PENDING'
    GROUP BY RunID
),
runs AS (
    SELECT json_agg(json_build_object(
               'id', RunID, 'export', Export, 'source', Address,
               'state', CASE WHEN State = 'SUPERSEDED' THEN 'superseded'
                             WHEN State <> 'ENDED' THEN CASE WHEN attended THEN lower(State) ELSE 'interrupted' END
                             WHEN tabs.failed OR errors > 0 OR pending > 0 OR EXISTS (TABLE longhaul.Suspended)
                             THEN 'incomplete'
                             ELSE 'complete' END,
               'snapshot_time', date_trunc('second', SnapshotTime),
               'lease_age_seconds', CASE WHEN attended AND State = 'LOADING'
                                         THEN greatest(floor(extract(epoch FROM now() - SnapshotTime)), 0) END,
               'stage', live.Stage, 'seconds_left', live.SecondsLeft, 'rows_per_second', live.RowRate,
               'wire_bytes_per_second', live.WireRate, 'bottleneck', live.Bottleneck, 'link_down', live.LinkDown,
               'rate_limit_bytes_per_second', nullif(live.LimitRate, 0), 'wire_bytes', p.WireBytes,
               'rows', coalesce(rows, 0), 'share', coalesce(share, 1), 'errors', coalesce(errors, 0),
               'discarded', coalesce(discarded, 0), 'pending_steps', coalesce(pending, 0),
               'failed_steps', coalesce(steps.failed, '[]'), 'tables', coalesce(list, '[]'))
               ORDER BY live.RunID IS NULL, RunID DESC) AS list
    FROM run
    LEFT JOIN longhaul.Progress p USING (RunID)
    LEFT JOIN live USING (RunID)
    LEFT JOIN tabs USING (RunID)
    LEFT JOIN steps USING (RunID)
    WHERE State <> 'SUPERSEDED' OR tabs.list IS NOT NULL
),
suspended AS (
    SELECT json_agg(json_build_object('object', Object, 'state', CASE WHEN Restored THEN 'not valid' ELSE 'suspended' END,
                                      'sql', CASE WHEN Restored THEN Validation ELSE Restore END)
                    ORDER BY Stage, Object) AS list
    FROM longhaul.Suspended
)
SELECT json_build_object('runs', coalesce(runs.list, '[]'), 'suspended', coalesce(suspended.list, '[]')) AS status
FROM runs, suspended
