-- Whether the schema $1 exists, and whether this role may have a table created in it.
SELECT n.oid IS NOT NULL AS present,
       coalesce(has_schema_privilege(n.oid, 'USAGE') AND has_schema_privilege(n.oid, 'CREATE'),
                has_database_privilege(current_database(), 'CREATE')) AS permitted
FROM (SELECT) AS one
LEFT JOIN pg_namespace n ON nspname = $1
