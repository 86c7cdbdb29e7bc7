-- The local tables that hold the rows of $1: itself, or its partitions.
SELECT oid::regclass AS name
FROM pg_class
WHERE relkind = 'r' AND oid IN (SELECT $1::regclass UNION SELECT relid FROM pg_partition_tree($1::regclass))
