SELECT RunID, Address, Export, DatabaseID, NoOwner, State, Lease, Reconciled, SearchPath, TimeZone,
       to_char(SnapshotTime, 'YYYY-MM-DD HH24:MI:SS "UTC"') AS SnapshotTime,
       Tables = $1::text[] AND Excludes = $2::text[] AS same_patterns,
       EXISTS (SELECT FROM longhaul.Run later
               WHERE later.RunID > r.RunID AND (later.DatabaseID, later.Tables, later.Excludes) = (r.DatabaseID, r.Tables, r.Excludes))
           AS repeated,
       EXISTS (SELECT FROM longhaul.RunTable t JOIN longhaul.ReplQueue q USING (TableID)
               WHERE t.RunID = r.RunID AND NOT q.Applied)
       OR EXISTS (SELECT FROM longhaul.RunTable t WHERE t.RunID = r.RunID AND t.State = 'FAILED')
       OR EXISTS (SELECT FROM longhaul.SchemaStep s WHERE s.RunID = r.RunID AND s.State = 'PENDING')
       OR EXISTS (SELECT FROM longhaul.Suspended) AS incomplete
FROM longhaul.Run r
ORDER BY RunID
