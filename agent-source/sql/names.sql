-- The names that reading the tables $1 depends on, and that no lock on them pins. The title goes to the target,
-- which may have no business with an enum's labels.
SELECT 'schema ' || oid AS object, nspname AS name, format('schema %I', nspname) AS title
FROM pg_namespace
WHERE oid IN (SELECT relnamespace FROM pg_class WHERE oid = ANY ($1::oid[]))
UNION ALL
SELECT 'label ' || oid, enumlabel, 'an enum label' FROM pg_enum
