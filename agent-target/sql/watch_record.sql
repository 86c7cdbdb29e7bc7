-- Records how the run $1 is doing, and returns what the job wants to know. $3 are the bytes since the last record.
-- A process's first record ($10) sets the rate limit, and its later ones keep what the command limit has set.
WITH run AS (
    SELECT RunID, State, SnapshotTime FROM longhaul.Run WHERE RunID = $1
),
recorded AS (
    INSERT INTO longhaul.Progress AS p (RunID, UpdatedAt, Stage, WireBytes, WireRate, RowRate, SecondsLeft, Bottleneck,
                                        LinkDown, LimitRate)
    SELECT RunID, now(), $2, $3, $4, $5, $6, $7, $8, $9 FROM run
    ON CONFLICT (RunID) DO UPDATE
    SET (UpdatedAt, Stage, WireBytes, WireRate, RowRate, SecondsLeft, Bottleneck, LinkDown, LimitRate)
      = (now(), $2, p.WireBytes + $3, $4, $5, $6, $7, $8, CASE WHEN $10 THEN $9 ELSE p.LimitRate END)
    RETURNING LimitRate
)
SELECT LimitRate, CASE State WHEN 'LOADING' THEN extract(epoch FROM SnapshotTime)::bigint END AS leased_at_s
FROM recorded, run
