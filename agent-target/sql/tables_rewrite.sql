-- Gives tables the figures of a comparison, and removes their ranges, which come next.
WITH rewritten AS (
    UPDATE longhaul.RunTable t
    SET Columns = n.Columns, AsText = n.AsText, Readback = n.Readback, SizeBytes = n.SizeBytes, RowsLoaded = n.RowsLoaded,
        RangesLeft = n.RangesLeft, State = n.State, Analyzed = n.Analyzed, Share = n.Share, Transform = n.Transform,
        Version = CASE WHEN n.Changed THEN gen_random_uuid() ELSE Version END,
        StartedAt = coalesce(StartedAt, now()), UpdatedAt = clock_timestamp()
    FROM unnest($1::int[], $2::text[], $3::bool[], $4::text[], $5::int8[], $6::int8[], $7::int[], $8::text[], $9::bool[], $10::float8[],
                $11::text[], $12::bool[])
         AS n (TableID, Columns, AsText, Readback, SizeBytes, RowsLoaded, RangesLeft, State, Analyzed, Share, Transform, Changed)
    WHERE t.TableID = n.TableID
    RETURNING t.TableID, t.State, t.RowsLoaded
),
control AS (
    UPDATE longhaul.ReplControl c
    SET CodeVal1 = State, CodeVal2 = to_char(clock_timestamp(), 'YYYY-MM-DD-HH24:MI:SS'),
        CodeVal3 = format('Count=%s;RowidCache=', RowsLoaded)
    FROM rewritten r
    WHERE c.TableID = r.TableID
)
DELETE FROM longhaul.RunRange WHERE TableID = ANY ($1::int[])
