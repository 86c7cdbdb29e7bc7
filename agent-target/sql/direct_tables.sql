-- The tables of the schema $1 that hold rows, with the partitions that its tables have elsewhere. Each comes once for
-- each of its ancestors, the nearest first.
WITH RECURSIVE lineage (relation, ancestor, distance) AS (
    SELECT inhrelid, inhparent, 1 FROM pg_inherits JOIN pg_class ON oid = inhrelid WHERE relkind = 'r'
    UNION
    SELECT relation, inhparent, distance + 1 FROM lineage JOIN pg_inherits ON inhrelid = ancestor
),
named AS (
    SELECT relation, distance, nspname AS ancestor_schema, relname AS ancestor, relkind AS ancestor_kind
    FROM lineage
    JOIN pg_class c ON c.oid = ancestor
    JOIN pg_namespace n ON n.oid = relnamespace
)
SELECT c.oid, nspname AS schema, relname AS name, relfilenode AS file, ancestor_schema, ancestor,
       CASE WHEN relispartition THEN pg_partition_root(c.oid)::oid END AS tree,
       pg_relation_size(c.oid) / current_setting('block_size')::int AS pages,
       pg_relation_size(c.oid) + coalesce(pg_relation_size(nullif(reltoastrelid, 0)), 0) AS size_bytes,
       has_schema_privilege(n.oid, 'USAGE') AND has_table_privilege(c.oid, 'SELECT')
           AND NOT (relrowsecurity AND row_security_active(c.oid)) AS readable,
       (SELECT hashtext(string_agg(concat_ws(' ', attnum, attname, atttypid), ',' ORDER BY attnum))
        FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0) AS layout
FROM pg_class c
JOIN pg_namespace n ON n.oid = relnamespace
LEFT JOIN named ON relation = c.oid
WHERE relkind = 'r'
  AND (nspname = $1 OR c.oid IN (SELECT relation FROM named WHERE ancestor_schema = $1 AND ancestor_kind = 'p'))
ORDER BY nspname, relname, distance
