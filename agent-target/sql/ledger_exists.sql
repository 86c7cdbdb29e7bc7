SELECT n.oid IS NOT NULL AS has_schema,
       EXISTS (SELECT FROM pg_class WHERE relnamespace = n.oid AND relname = 'format') AS has_tables,
       coalesce(has_schema_privilege(n.oid, 'USAGE') AND has_schema_privilege(n.oid, 'CREATE'),
                has_database_privilege(current_database(), 'CREATE')) AS permitted,
       pg_is_in_recovery() AS standby,
       format('%I', current_user) AS role
FROM (SELECT) AS one
LEFT JOIN pg_namespace n ON n.nspname = 'longhaul'
