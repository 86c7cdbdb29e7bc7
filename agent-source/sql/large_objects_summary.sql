SELECT (SELECT ceil((pg_relation_size('pg_largeobject') + pg_relation_size('pg_largeobject_metadata'))::numeric
                    * count(*) / greatest((SELECT count(*) FROM pg_largeobject_metadata), 1))
        FROM {objects} AS served) AS size_bytes,
       pages_readable, format('%I', current_user) AS role,
       (SELECT oid FROM {objects} AS served
        WHERE NOT pages_readable AND NOT current_setting('lo_compat_privileges')::bool
          AND NOT EXISTS (SELECT FROM aclexplode(coalesce(lomacl, acldefault('L', lomowner)))
                          WHERE privilege_type = 'SELECT' AND (grantee = 0 OR pg_has_role(grantee, 'USAGE')))
        LIMIT 1) AS unreadable
FROM has_table_privilege('pg_largeobject', 'SELECT') AS pages_readable
