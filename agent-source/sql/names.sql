-- The names that reading the tables $1 depends on, and that no lock on them pins.
SELECT 'schema ' || oid AS object, format('schema %I', nspname) AS name
FROM pg_namespace
WHERE oid IN (SELECT relnamespace FROM pg_class WHERE oid = ANY ($1::oid[]))
UNION ALL
SELECT 'label ' || oid, format('the enum label %L', enumlabel) FROM pg_enum
