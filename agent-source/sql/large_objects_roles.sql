SELECT rolname AS name, oid IN (SELECT lomowner FROM pg_largeobject_metadata) AS owner
FROM pg_roles
WHERE oid IN (SELECT lomowner FROM pg_largeobject_metadata
              UNION
              SELECT unnest(ARRAY[grantor, grantee]) FROM pg_largeobject_metadata, aclexplode(lomacl))
