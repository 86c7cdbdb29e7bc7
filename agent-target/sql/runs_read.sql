-- Format 1 has no LoadName and no Loads, and is read as it is.
WITH run AS (
    SELECT RunID, Address, Export, DatabaseID, Tables, Excludes, NoOwner, State, HasEnded, Lease, Reconciled, SearchPath,
           TimeZone, SnapshotTime, coalesce(later ->> 'loadname', '') AS LoadName, later ->> 'loads' AS Loads
    FROM longhaul.Run r, to_jsonb(r) AS later
)
SELECT RunID, Address, Export, DatabaseID, NoOwner, State, HasEnded, Lease, Reconciled, SearchPath, TimeZone, LoadName, Loads,
       to_char(SnapshotTime, 'YYYY-MM-DD HH24:MI:SS "UTC"') AS SnapshotTime,
       (Tables, Excludes, LoadName) = ($1::text[], $2::text[], $3::text) AS same_patterns,
       EXISTS (SELECT FROM run later
               WHERE later.RunID > r.RunID
                 AND (later.DatabaseID, later.Tables, later.Excludes, later.LoadName) = (r.DatabaseID, r.Tables, r.Excludes, r.LoadName))
           AS repeated,
       lacks_rows,
       lacks_rows OR EXISTS (SELECT FROM longhaul.SchemaStep s WHERE s.RunID = r.RunID AND s.State = 'PENDING')
       OR EXISTS (SELECT FROM longhaul.Suspended) AS incomplete
FROM run r,
     LATERAL (SELECT EXISTS (SELECT FROM longhaul.RunTable t
                             WHERE t.RunID = r.RunID
                               AND (t.State = 'FAILED'
                                    OR EXISTS (SELECT FROM longhaul.ReplQueue q WHERE q.TableID = t.TableID AND NOT q.Applied)))
             ) AS tables (lacks_rows)
ORDER BY RunID
