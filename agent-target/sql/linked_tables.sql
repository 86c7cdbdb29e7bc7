-- Pairs of tables that must change together: those that a foreign key links, and a partition with its parent. Then
-- each of the tables $1 with its place among them.
SELECT conrelid AS relation, confrelid AS other, NULL::int8 AS place FROM pg_constraint WHERE contype = 'f'
UNION ALL
SELECT inhrelid, inhparent, NULL FROM pg_inherits JOIN pg_partitioned_table ON partrelid = inhparent
UNION ALL
SELECT name::regclass::oid, NULL, place FROM unnest($1::text[]) WITH ORDINALITY AS t (name, place)
ORDER BY place NULLS FIRST
