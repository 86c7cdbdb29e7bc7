-- Of the requirements with the kinds $1 (Requirement.Kind of longhaul.proto) and the names $2: those that are not
-- met, each with what would meet it.
SELECT DISTINCT problem, remedy, about_owners
FROM unnest($1::int[], $2::name[]) AS r (kind, name),
LATERAL (
    SELECT format('role %I does not exist', name), format('CREATE ROLE %I;', name), true
    WHERE kind IN (0, 1) AND NOT EXISTS (SELECT FROM pg_roles WHERE rolname = name)
    UNION ALL
    SELECT format('role %I may not give objects to role %I', current_user, name),
           format('GRANT %I TO %I;', name, current_user), true
    FROM pg_roles
    WHERE kind = 1 AND rolname = name AND NOT pg_has_role(oid, 'USAGE')
    UNION ALL
    SELECT format('extension %I is not installed', name),
           format('-- Install the package that has %s.control on the target server.', name), false
    WHERE kind = 2 AND NOT EXISTS (SELECT FROM pg_available_extensions e WHERE e.name = r.name)
    UNION ALL
    SELECT format('tablespace %I does not exist', name), format('CREATE TABLESPACE %I LOCATION ''/a/folder'';', name), false
    WHERE kind = 3 AND NOT EXISTS (SELECT FROM pg_tablespace WHERE spcname = name)
    UNION ALL
    SELECT format('collation %I does not exist', name),
           '-- Install its locale on the target server, then: SELECT pg_import_system_collations(''pg_catalog'');', false
    WHERE kind = 4 AND NOT EXISTS (SELECT FROM pg_collation WHERE collname = name)
) AS unmet (problem, remedy, about_owners)
ORDER BY problem
