WITH changed AS (
    UPDATE longhaul.RunTable
    SET State = CASE WHEN $2 THEN 'FAILED' WHEN RangesLeft = 0 THEN 'COMPLETED' ELSE 'IN PROCESS' END
    WHERE TableID = $1
    RETURNING State
),
control AS (
    UPDATE longhaul.ReplControl SET CodeVal1 = (TABLE changed), CodeVal2 = to_char(now(), 'YYYY-MM-DD-HH24:MI:SS')
    WHERE TableID = $1
)
TABLE changed
