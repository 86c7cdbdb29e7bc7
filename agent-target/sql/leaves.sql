-- The local tables that hold the rows of each of $1, with its place among them: itself, or its partitions.
-- pg_partition_tree would keep a lock on every one.
WITH RECURSIVE member (place, relation) AS (
    SELECT place, relation::oid FROM unnest($1::regclass[]) WITH ORDINALITY AS named (relation, place)
    UNION ALL
    SELECT place, inhrelid
    FROM member
    JOIN pg_partitioned_table ON partrelid = relation
    JOIN pg_inherits ON inhparent = relation AND NOT inhdetachpending
)
SELECT place, relation::regclass AS name, pg_relation_size(relation) / current_setting('block_size')::int AS pages,
       pg_relation_size(relation) + coalesce(pg_relation_size(nullif(reltoastrelid, 0)), 0) AS size_bytes
FROM member, LATERAL (SELECT reltoastrelid FROM pg_class WHERE oid = relation AND relkind = 'r' OFFSET 0) AS leaf
ORDER BY place, relation
