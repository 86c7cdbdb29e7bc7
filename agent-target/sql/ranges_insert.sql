INSERT INTO longhaul.RunRange (TableID, FirstPage, EndPage, RowidCache, RowsRead, RowsLoaded, DigestLow, DigestHigh, Done, RowsQueued)
SELECT *, read - loaded
FROM unnest($1::int[], $2::int8[], $3::int8[], $4::text[], $5::int8[], $6::int8[], $7::int8[], $8::int8[], $9::bool[])
     AS r (id, first_page, end_page, cache, read, loaded, low, high, done)
