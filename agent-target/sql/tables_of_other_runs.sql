-- The tables of all runs but $1. A partition's root has the same name at the target as at the source, or is renamed.
SELECT TableID, SchemaName, TableName, relname AS root
FROM longhaul.RunTable
LEFT JOIN pg_class ON oid = pg_partition_root(to_regclass(Destination))
WHERE RunID <> $1
