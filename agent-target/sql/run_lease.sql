-- From now on the run $1 loads under the lease $2. Whatever it writes outdates its materialized views.
WITH outdated AS (
    UPDATE longhaul.SchemaStep SET State = 'PENDING' WHERE RunID = $1 AND Kind = $6 AND State = 'DONE'
),
fresh AS (
    UPDATE longhaul.Progress SET WireBytes = 0
    WHERE RunID = $1 AND NOT EXISTS (SELECT FROM longhaul.RunTable WHERE RunID = $1 AND RowsLoaded > 0)
      AND (SELECT State FROM longhaul.Run WHERE RunID = $1) = 'ENDED'
),
former AS (
    SELECT RunID, EXISTS (SELECT FROM longhaul.RunTable t WHERE t.RunID = r.RunID) AS has_tables
    FROM longhaul.Run r
    WHERE State IN ('SUPERSEDED', 'DROPPING') AND RunID <> $1
),
superseded AS (
    UPDATE longhaul.Run SET State = 'SUPERSEDED' WHERE RunID IN (SELECT RunID FROM former WHERE has_tables)
),
emptied AS (
    DELETE FROM longhaul.Run WHERE RunID IN (SELECT RunID FROM former WHERE NOT has_tables)
)
UPDATE longhaul.Run
SET State = 'LOADING', Lease = $2, SnapshotTime = $3, SearchPath = $4, Address = $5, TimeZone = $7, Reconciled = false,
    HasEnded = $8
WHERE RunID = $1
RETURNING to_char(SnapshotTime, 'YYYY-MM-DD HH24:MI:SS "UTC"') AS SnapshotTime
