-- The tables of this database that are none of the tables $1, and not part of one or of an extension.
WITH known AS (SELECT to_regclass(name)::oid FROM unnest($1::text[]) AS name WHERE to_regclass(name) IS NOT NULL)
SELECT nspname AS schema, relname AS name
FROM pg_class c
JOIN pg_namespace n ON n.oid = relnamespace
WHERE relkind = 'r' AND nspname !~ '^pg_' AND nspname NOT IN ('information_schema', 'longhaul')
  AND c.oid NOT IN (TABLE known) AND NOT (relispartition AND pg_partition_root(c.oid) IN (TABLE known))
  AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = 'pg_class'::regclass AND objid = c.oid AND deptype = 'e')
ORDER BY 1, 2
