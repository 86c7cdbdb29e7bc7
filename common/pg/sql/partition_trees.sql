-- For each of the partitioned tables $1, a hash of how it is partitioned: names, keys and bounds at every level.
WITH RECURSIVE member (root, relation) AS (
    SELECT partrelid, partrelid FROM pg_partitioned_table WHERE partrelid = ANY ($1::oid[])
    UNION ALL
    SELECT root, inhrelid FROM member JOIN pg_inherits ON inhparent = relation
)
SELECT root, encode(sha256(textsend(string_agg(layout, ', ' ORDER BY layout COLLATE "C"))), 'hex') AS layout
FROM (SELECT root, concat_ws(' ', oid::regclass, pg_get_expr(relpartbound, oid), pg_get_partkeydef(oid)) AS layout
      FROM member
      JOIN pg_class ON oid = relation) AS layouts
GROUP BY root
