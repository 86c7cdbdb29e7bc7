-- Sets each sequence that the target has: the one with the same name, or else the one that the same column owns.
-- Returns the statements for those that this role may not set.
WITH loaded AS (
    SELECT coalesce(to_regclass(Destination)::oid, 1) FROM longhaul.RunTable WHERE RunID = ($8::int[])[1]
),
wanted AS MATERIALIZED (
    SELECT coalesce((SELECT objid
                     FROM pg_class c
                     JOIN pg_namespace n ON n.oid = c.relnamespace
                     JOIN pg_attribute ON attrelid = c.oid AND attname = s.column_name
                     JOIN pg_depend ON refclassid = 'pg_class'::regclass AND refobjid = c.oid AND refobjsubid = attnum
                                       AND classid = 'pg_class'::regclass AND deptype IN ('a', 'i')
                     JOIN pg_sequence ON seqrelid = objid
                     WHERE nspname = s.table_schema AND relname = s.table_name AND named.oid IS NULL
                     LIMIT 1),
                    named.oid) AS sequence,
           last_value, is_called
    FROM unnest($1::name[], $2::name[], $3::int8[], $4::bool[], $5::name[], $6::name[], $7::name[])
         AS s (schema, name, last_value, is_called, table_schema, table_name, column_name)
    LEFT JOIN LATERAL (SELECT c.oid FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
                       WHERE nspname = s.schema AND relname = s.name AND relkind = 'S') AS named ON true
)
SELECT format('SELECT setval(%L, %s, %s);', sequence::regclass, last_value, is_called::text) AS statement
FROM wanted
JOIN pg_sequence ON seqrelid = sequence
WHERE CASE WHEN NOT has_sequence_privilege(sequence, 'UPDATE') THEN true
           -- One that a table outside the run draws from too must not go back.
           WHEN EXISTS (SELECT FROM pg_depend JOIN pg_attrdef d ON classid = 'pg_attrdef'::regclass AND objid = d.oid
                        JOIN pg_class t ON t.oid = adrelid AND relkind = 'r'
                        WHERE refclassid = 'pg_class'::regclass AND refobjid = sequence
                          AND adrelid NOT IN (TABLE loaded) AND coalesce(pg_partition_root(adrelid), 0) NOT IN (TABLE loaded))
                AND has_sequence_privilege(sequence, 'SELECT, USAGE')
                AND sign(pg_sequence_last_value(sequence)::numeric - last_value) = sign(seqincrement) THEN false
           ELSE setval(sequence, last_value, is_called) IS NULL END
