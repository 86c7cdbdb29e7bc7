-- The local tables that hold the rows of $1: itself, or its partitions.
SELECT oid::regclass AS name, pg_relation_size(oid) / current_setting('block_size')::int AS pages,
       pg_relation_size(oid) + coalesce(pg_relation_size(nullif(reltoastrelid, 0)), 0) AS size_bytes
FROM pg_class
WHERE relkind = 'r' AND oid = ANY (ARRAY(SELECT $1::regclass::oid UNION SELECT relid FROM pg_partition_tree($1::regclass)))
