-- Asks for the rate limit $1, and says whether a job has read it since the time $2. A job reads the limit back
-- each time that it records its progress.
WITH asked AS (
    UPDATE longhaul.Progress SET LimitRate = $1 WHERE LimitRate <> $1 RETURNING 1
)
SELECT count(*) > 0 AS changed, clock_timestamp() AS asked_at,
       EXISTS (SELECT FROM longhaul.Progress WHERE LimitRate = $1 AND UpdatedAt > $2) AS taken
FROM asked
