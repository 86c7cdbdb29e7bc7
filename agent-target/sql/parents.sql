-- The partitioned tables and parents at the top of the tables $1, which nothing else would analyze. Those with a
-- foreign table below them are left alone, since analyzing them would call its server.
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
WHERE oid IN (TABLE above) AND oid NOT IN (TABLE above_foreign) AND relhassubclass AND NOT relispartition
