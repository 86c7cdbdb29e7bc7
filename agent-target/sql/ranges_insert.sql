INSERT INTO longhaul.RunRange (TableID, FirstPage, EndPage) SELECT * FROM unnest($1::int[], $2::int8[], $3::int8[])
