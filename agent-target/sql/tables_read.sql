-- Format 1 lacks the columns that are taken from `later`, and is read as it is.
SELECT t.*, (later -> 'redirected')::bool AS is_redirected, (later -> 'routed')::bool AS is_routed,
       later ->> 'transform' AS transformation,
       coalesce(q.errors, 0) AS errors, coalesce(q.waived, 0) AS waived, coalesce(q.superseded, false) AS superseded
FROM longhaul.RunTable t
CROSS JOIN to_jsonb(t) AS later
LEFT JOIN (SELECT TableID, count(*) FILTER (WHERE NOT Applied) AS errors,
                  count(*) FILTER (WHERE Outcome = 'discarded') AS waived, bool_or(Outcome = 'superseded') AS superseded
           FROM longhaul.ReplQueue
           GROUP BY TableID) q USING (TableID)
WHERE RunID = $1
ORDER BY SchemaName COLLATE "C", TableName COLLATE "C"
