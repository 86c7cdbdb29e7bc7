-- The open entries by table and cause. A message that quotes a value is taken without it.
SELECT SrcDB, SrcTable, SQLState, count(*) AS rows, (array_agg(Message ORDER BY Sequence))[1] AS message,
       (array_agg(Sequence ORDER BY Sequence))[1:$1] AS sequences
FROM longhaul.ReplQueue
WHERE NOT Applied
GROUP BY SrcDB, SrcTable, SQLState,
         CASE WHEN SQLState LIKE '23%' THEN Message ELSE regexp_replace(Message, '".*"|0x.*|[0-9]+', '', 'g') END
ORDER BY SrcDB, SrcTable, count(*) DESC, min(Sequence)
