-- What nothing else would analyze: the partitioned tables and parents at the top of the tables $1, and the plain ones
-- of the shared destinations $2. Those with a foreign table below them are left alone, since analyzing them would call
-- its server.
WITH RECURSIVE above (relation) AS (
    SELECT to_regclass(name)::oid FROM unnest($1::text[]) AS name
    UNION
    SELECT inhparent FROM pg_inherits JOIN above ON inhrelid = relation
),
above_foreign (relation) AS (
    SELECT ftrelid FROM pg_foreign_table
    UNION
    SELECT inhparent FROM pg_inherits JOIN above_foreign ON inhrelid = relation
)
SELECT oid::regclass AS name
FROM pg_class
WHERE oid IN (TABLE above) AND oid NOT IN (TABLE above_foreign)
  AND (relhassubclass AND NOT relispartition
       OR relkind = 'r' AND oid IN (SELECT to_regclass(name) FROM unnest($2::text[]) AS name))
