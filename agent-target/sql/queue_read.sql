-- The next $3 open entries of the table $1 after the sequence number $2.
SELECT Sequence, SrcRecord, RowKey, FirstPage, HashLow, HashHigh
FROM longhaul.ReplQueue
WHERE TableID = $1 AND Sequence > $2 AND NOT Applied
ORDER BY Sequence
LIMIT $3
