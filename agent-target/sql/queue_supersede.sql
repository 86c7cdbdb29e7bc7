-- The tables $1 are about to hold the rows of a new snapshot, which says nothing of their old entries.
WITH superseded AS (
    UPDATE longhaul.ReplQueue SET Applied = true, Outcome = 'superseded', Waived = Outcome IS NOT NULL
    WHERE TableID = ANY ($1::int[]) AND (NOT Applied OR Outcome = 'discarded')
    RETURNING TableID
)
SELECT DISTINCT TableID FROM superseded
