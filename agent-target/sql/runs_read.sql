SELECT RunID, Address, Export, DatabaseID, NoOwner, State, Lease, SearchPath,
       to_char(SnapshotTime, 'YYYY-MM-DD HH24:MI:SS "UTC"') AS SnapshotTime,
       Tables = $1::text[] AND Excludes = $2::text[] AS same_patterns,
       EXISTS (SELECT FROM longhaul.RunTable t JOIN longhaul.ReplQueue q USING (TableID)
               WHERE t.RunID = r.RunID AND NOT q.Applied) AS has_queue
FROM longhaul.Run r
ORDER BY RunID
