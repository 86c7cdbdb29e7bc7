-- Sets each sequence that the target has: the one with the same name, or else the one that the same column owns.
-- Returns the statements for those that this role may not set.
WITH wanted AS MATERIALIZED (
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
WHERE CASE WHEN has_sequence_privilege(sequence, 'UPDATE') THEN setval(sequence, last_value, is_called) IS NULL
           ELSE sequence IS NOT NULL END
