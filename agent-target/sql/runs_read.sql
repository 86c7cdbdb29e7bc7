SELECT RunID, Address, Export, DatabaseID, NoOwner, State, HasEnded, Lease, Reconciled, SearchPath, TimeZone,
       to_char(SnapshotTime, 'YYYY-MM-DD HH24:MI:SS "UTC"') AS SnapshotTime,
       Tables = $1::text[] AND Excludes = $2::text[] AS same_patterns,
       EXISTS (SELECT FROM longhaul.Run later
               WHERE later.RunID > r.RunID AND (later.DatabaseID, later.Tables, later.Excludes) = (r.DatabaseID, r.Tables, r.Excludes))
           AS repeated,
       lacks_rows,
       lacks_rows OR EXISTS (SELECT FROM longhaul.SchemaStep s WHERE s.RunID = r.RunID AND s.State = 'PENDING')
       OR EXISTS (SELECT FROM longhaul.Suspended) AS incomplete
FROM longhaul.Run r,
     LATERAL (SELECT EXISTS (SELECT FROM longhaul.RunTable t
                             WHERE t.RunID = r.RunID
                               AND (t.State = 'FAILED'
                                    OR EXISTS (SELECT FROM longhaul.ReplQueue q WHERE q.TableID = t.TableID AND NOT q.Applied)))
             ) AS tables (lacks_rows)
ORDER BY RunID
