-- The target's sequences that the run $9 sets, and to what. That is the one with the source's name, or else the one
-- that the column ($5, $6, $7) owns or draws from. Where that column's table goes into another ($8), it is always the
-- column's, and the name counts only if a table of the run draws from it. This locks none of them.
WITH loaded AS (
    SELECT coalesce(to_regclass(Destination)::oid, 1) FROM longhaul.RunTable WHERE RunID = ($9::int[])[1]
),
drawing AS MATERIALIZED (
    SELECT sequence, relation, attnum, relkind,
           relation IN (TABLE loaded) OR coalesce(pg_partition_root(relation), 0) IN (TABLE loaded) AS is_loaded
    FROM (SELECT objid, refobjid, refobjsubid FROM pg_depend JOIN pg_sequence ON seqrelid = objid
          WHERE classid = 'pg_class'::regclass AND refclassid = 'pg_class'::regclass AND deptype IN ('a', 'i')
          UNION
          SELECT refobjid, adrelid, adnum
          FROM pg_depend
          JOIN pg_attrdef d ON classid = 'pg_attrdef'::regclass AND objid = d.oid
          JOIN pg_sequence ON refclassid = 'pg_class'::regclass AND seqrelid = refobjid) AS use (sequence, relation, attnum)
    JOIN pg_class ON oid = relation
),
given AS MATERIALIZED (
    SELECT s.*, attrelid AS relation, attnum,
           (SELECT c.oid FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
            WHERE nspname = s.schema AND relname = s.name AND relkind = 'S') AS named
    FROM unnest($1::name[], $2::name[], $3::int8[], $4::bool[], $5::name[], $6::name[], $7::name[], $8::bool[])
         AS s (schema, name, last_value, is_called, table_schema, table_name, column_name, redirected)
    LEFT JOIN LATERAL (SELECT attrelid, attnum
                       FROM pg_class c
                       JOIN pg_namespace n ON n.oid = c.relnamespace
                       JOIN pg_attribute ON attrelid = c.oid AND attname = s.column_name
                       WHERE nspname = s.table_schema AND relname = s.table_name
                       OFFSET 0) AS a ON true
)
-- One that stands for several of the source's goes as far as the furthest.
SELECT DISTINCT ON (sequence) sequence, last_value, is_called, seqincrement,
       sequence IN (SELECT sequence FROM drawing WHERE relkind = 'r' AND NOT is_loaded) AS is_shared
FROM (SELECT named, last_value, is_called FROM given
      WHERE NOT redirected OR named IN (SELECT sequence FROM drawing WHERE is_loaded)
      UNION ALL
      SELECT sequence, last_value, is_called FROM given JOIN drawing USING (relation, attnum)
      WHERE redirected OR named IS NULL) AS candidate (sequence, last_value, is_called)
JOIN pg_sequence ON seqrelid = sequence
ORDER BY sequence, last_value::numeric * sign(seqincrement)::int DESC, is_called DESC
