-- The root of $1, if that is a partition.
SELECT nspname AS schema, relname AS name
FROM pg_class c
JOIN pg_namespace n ON n.oid = relnamespace
WHERE c.oid = pg_partition_root(to_regclass($1)) AND c.oid <> to_regclass($1)
