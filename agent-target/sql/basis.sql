-- Whether the tables $2 are other than they were when the basis of the table $1 was recorded. With $3, records it.
WITH present AS (
    SELECT encode(sha256(textsend(coalesce(string_agg(Version || ' ' || RowsLoaded, ',' ORDER BY Version), ''))), 'hex') AS basis
    FROM longhaul.RunTable
    WHERE TableID = ANY ($2::int[])
),
recorded AS (
    UPDATE longhaul.RunTable SET Basis = (TABLE present) WHERE TableID = $1 AND $3
)
SELECT Basis IS DISTINCT FROM (TABLE present) AS moved FROM longhaul.RunTable WHERE TableID = $1
