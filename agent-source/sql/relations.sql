-- Every relation that pg_dump would bring, with what this role may do with it.
WITH configuration AS (
    SELECT e.oid AS extension, c.relation, c.condition
    FROM pg_extension e, unnest(e.extconfig, e.extcondition) AS c (relation, condition)
)
SELECT c.oid, n.nspname AS schema, c.relname AS name, c.relkind AS kind, f.extension, f.condition,
       (SELECT string_agg(inhparent::text, ' ') FROM pg_inherits WHERE inhrelid = c.oid) AS parents,
       has_schema_privilege(n.oid, 'USAGE') AND has_table_privilege(c.oid, 'SELECT') AS readable,
       c.relkind = 'r' AND c.relrowsecurity AND row_security_active(c.oid) AS rows_hidden,
       c.relkind = 'r' AND c.relpersistence = 'u' AND pg_is_in_recovery() AS absent
FROM pg_class c
JOIN pg_namespace n ON n.oid = c.relnamespace
LEFT JOIN configuration f ON f.relation = c.oid
WHERE c.relkind IN ('r', 'p', 'f', 'v', 'm', 'S')
  AND n.nspname !~ '^pg_' AND n.nspname NOT IN ('information_schema', 'longhaul')
  AND (f.relation IS NOT NULL
       OR NOT EXISTS (SELECT FROM pg_depend WHERE classid = 'pg_class'::regclass AND objid = c.oid AND deptype = 'e'))
ORDER BY n.nspname, c.relname
