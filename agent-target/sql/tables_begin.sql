-- Starts tables from nothing, whether they are new, this run's or another's. Returns their ids.
WITH wanted AS (
    SELECT *
    FROM unnest($1::int[], $2::int[], $3::text[], $4::text[], $5::text[], $6::text[], $7::text[], $8::bool[], $9::int8[],
                $10::bool[], $11::bool[], $12::int[], $13::text[], $14::int8[], $15::bool[], $16::bool[], $17::text[])
         AS t (RunID, Kind, SchemaName, TableName, Destination, Scope, Columns, AsText, SizeBytes, MustEmpty, MayReplace,
               RangesLeft, Readback, RowsToEmpty, Redirected, Routed, Transform)
),
-- What other runs have put into the same places. A partition is in the same place whether or not it is routed.
former AS (
    SELECT t.* FROM longhaul.RunTable t WHERE RunID <> ($1::int[])[1] AND Destination IN (SELECT Destination FROM wanted)
    UNION
    SELECT t.* FROM longhaul.RunTable t JOIN wanted w USING (SchemaName, TableName)
    WHERE t.RunID <> w.RunID AND NOT t.Redirected AND NOT w.Redirected
),
former_runs AS (
    UPDATE longhaul.Run SET State = 'SUPERSEDED'
    WHERE RunID IN (SELECT RunID FROM former WHERE NOT (SchemaName = 'pg_catalog' AND SizeBytes = 0))
),
displaced AS (
    DELETE FROM longhaul.RunTable
    WHERE TableID IN (SELECT TableID FROM former LEFT JOIN wanted w USING (SchemaName, TableName, Destination) WHERE w.RunID IS NULL)
),
begun AS (
    INSERT INTO longhaul.RunTable (RunID, Kind, SchemaName, TableName, Destination, Scope, Columns, AsText, SizeBytes,
                                   MustEmpty, MayReplace, RangesLeft, Readback, RowsToEmpty, Redirected, Routed, Transform,
                                   State, RowsLoaded, Analyzed)
    SELECT *, 'IN PROCESS', 0, false FROM wanted
    ON CONFLICT (SchemaName, TableName, Destination) DO UPDATE
    SET (RunID, Kind, Scope, Columns, AsText, SizeBytes, MustEmpty, MayReplace, RangesLeft, Readback, RowsToEmpty, Redirected,
         Routed, Transform, Version, State, RowsLoaded, Analyzed, Share, StartedAt, UpdatedAt)
      = (excluded.RunID, excluded.Kind, excluded.Scope, excluded.Columns, excluded.AsText, excluded.SizeBytes,
         excluded.MustEmpty, excluded.MayReplace, excluded.RangesLeft, excluded.Readback, excluded.RowsToEmpty,
         excluded.Redirected, excluded.Routed, excluded.Transform, excluded.Version, 'IN PROCESS', 0, false, 0, NULL, NULL)
    RETURNING *
),
old_ranges AS (
    DELETE FROM longhaul.RunRange WHERE TableID IN (SELECT TableID FROM begun)
),
control AS (
    INSERT INTO longhaul.ReplControl
    SELECT 'BULKCOPY', concat_ws('.', Export, SchemaName, TableName), 'IN PROCESS',
           to_char(now(), 'YYYY-MM-DD-HH24:MI:SS'), 'Count=0;RowidCache=', TableID
    FROM begun
    JOIN longhaul.Run USING (RunID)
    WHERE (SchemaName, TableName) <> ('pg_catalog', 'pg_largeobject')
    ON CONFLICT (TableID) DO UPDATE
    SET (CodeID, CodeVal1, CodeVal2, CodeVal3) = (excluded.CodeID, excluded.CodeVal1, excluded.CodeVal2, excluded.CodeVal3)
)
SELECT TableID, SchemaName, TableName FROM begun
