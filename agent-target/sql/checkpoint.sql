-- Moves the range ($1, $2) on, provided that it still stands at $3 rows read. Its table's row is updated from its
-- own values, so ranges that commit side by side add up, and exactly one of them completes it.
WITH range AS (
    UPDATE longhaul.RunRange
    SET RowidCache = $4, RowsRead = $5, RowsLoaded = RowsLoaded + $6, RowsQueued = RowsQueued + $7, DigestLow = $8,
        DigestHigh = $9, Done = Done OR $10
    WHERE TableID = $1 AND FirstPage = $2 AND RowsRead = $3 AND NOT (Done AND $10)
    RETURNING TableID
),
summary AS (
    UPDATE longhaul.RunTable
    SET RowsLoaded = RowsLoaded + $6, RangesLeft = RangesLeft - $10::int, Analyzed = false,
        Share = least(1, Share + $12), StartedAt = coalesce(StartedAt, now()), UpdatedAt = clock_timestamp(),
        State = CASE WHEN $11 OR State = 'FAILED' THEN 'FAILED'
                     WHEN RangesLeft = $10::int THEN 'COMPLETED'
                     ELSE 'IN PROCESS' END
    WHERE TableID = (TABLE range)
    RETURNING TableID, State, RowsLoaded
),
control AS (
    UPDATE longhaul.ReplControl c
    SET CodeVal1 = s.State, CodeVal2 = to_char(clock_timestamp(), 'YYYY-MM-DD-HH24:MI:SS'),
        CodeVal3 = format('Count=%s;RowidCache=%s', s.RowsLoaded,
                          coalesce(nullif($4, ''), split_part(CodeVal3, 'RowidCache=', 2)))
    FROM summary s
    WHERE c.TableID = $1
    RETURNING CodeVal3
)
SELECT State, coalesce((TABLE control), 'Count=' || RowsLoaded) AS position FROM summary
