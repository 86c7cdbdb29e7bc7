WITH served AS (SELECT lomowner, lomacl FROM {objects} AS served)
SELECT rolname AS name, oid IN (SELECT lomowner FROM served) AS owner
FROM pg_roles
WHERE oid IN (SELECT lomowner FROM served UNION SELECT unnest(ARRAY[grantor, grantee]) FROM served, aclexplode(lomacl))
