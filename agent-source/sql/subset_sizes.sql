-- About how many rows each of the tables $1 has. One that was never analyzed is taken to have 100 bytes to a row.
SELECT oid AS relation,
       round(CASE WHEN relpages > 0 AND reltuples > 0 THEN reltuples / relpages / current_setting('block_size')::int
                  ELSE 0.01 END * pg_relation_size(oid))::int8 AS rows
FROM pg_class
WHERE oid = ANY ($1::oid[])
