-- A row that is rejected again after its table was reloaded takes the place of its old entry, and stays discarded if
-- that was.
WITH rejected AS (
    SELECT *
    FROM unnest($1::int[], $2::int8[], $3::text[], $4::jsonb[], $5::jsonb[], $6::text[], $7::text[], $8::text[], $9::int8[],
                $10::int8[])
         AS r (TableID, FirstPage, SrcRecord, RowKey, RowData, SQLState, Message, Detail, HashLow, HashHigh)
),
replaced AS (
    DELETE FROM longhaul.ReplQueue
    WHERE TableID = ($1::int[])[1] AND Outcome = 'superseded' AND HashLow = ANY ($9::int8[]) AND HashHigh = ANY ($10::int8[])
    RETURNING HashLow, HashHigh, Waived
)
INSERT INTO longhaul.ReplQueue (TableID, FirstPage, SrcRecord, RowKey, RowData, SQLState, Message, Detail, HashLow, HashHigh,
                                SrcDB, SrcTable, Applied, Outcome)
SELECT r.*, source.*, waived, CASE WHEN waived THEN 'discarded' END
FROM rejected r,
     LATERAL (SELECT (HashLow, HashHigh) IN (SELECT HashLow, HashHigh FROM replaced WHERE Waived)) AS twin (waived),
     (SELECT Export, SchemaName || '.' || TableName
      FROM longhaul.RunTable JOIN longhaul.Run USING (RunID)
      WHERE TableID = ($1::int[])[1]) AS source
