-- Of the tables $1 and their partitions, those whose row security this role is subject to although it owns them.
-- Also the search path that the functions in their indexes may rely on.
WITH RECURSIVE below (relation) AS (
    SELECT to_regclass(name)::oid FROM unnest($1::text[]) AS name
    UNION
    SELECT inhrelid FROM below JOIN pg_inherits ON inhparent = relation JOIN pg_partitioned_table ON partrelid = relation
)
SELECT string_agg(format('ALTER TABLE ONLY %s NO FORCE ROW LEVEL SECURITY;', oid::regclass), '') AS lift,
       string_agg(format('ALTER TABLE ONLY %s FORCE ROW LEVEL SECURITY;', oid::regclass), '') AS force,
       (SELECT SearchPath FROM longhaul.Run ORDER BY RunID DESC LIMIT 1) AS search_path
FROM pg_class
WHERE oid IN (TABLE below) AND relforcerowsecurity AND row_security_active(oid) AND pg_has_role(relowner, 'USAGE')
