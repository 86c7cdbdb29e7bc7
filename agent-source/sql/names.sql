-- The names that reading the tables $1 depends on, and that no lock on them pins. The title goes to the target,
-- which may have no business with an enum's labels. With $2, also the versions of what a subset's SQL may use, since
-- every session runs the latest, whatever its snapshot.
SELECT 'schema ' || oid AS object, nspname AS name, format('schema %I was renamed', nspname) AS title
FROM pg_namespace
WHERE oid IN (SELECT relnamespace FROM pg_class WHERE oid = ANY ($1::oid[]))
UNION ALL
SELECT 'label ' || oid, enumlabel, 'an enum label was renamed' FROM pg_enum
UNION ALL
SELECT 'function ' || oid, xmin::text, 'a function was replaced' FROM pg_proc WHERE $2 AND oid >= 16384 AND provolatile <> 'v'
UNION ALL
SELECT 'view ' || oid, xmin::text, 'a view was replaced' FROM pg_rewrite WHERE $2 AND oid >= 16384 AND ev_type = '1'
