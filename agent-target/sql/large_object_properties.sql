-- The statements that give the large object $1 the owner $2, the privileges $3 and the comment $4. A privilege is
-- granted by the role that granted it at the source.
WITH privilege AS (
    SELECT a.*, place FROM unnest($3::aclitem[]) WITH ORDINALITY AS item (acl, place), aclexplode(ARRAY[acl]) AS a
)
SELECT concat(
    CASE WHEN $4::text IS NOT NULL THEN format('COMMENT ON LARGE OBJECT %s IS %L;', $1::oid, $4) END,
    CASE WHEN $2::text <> current_user THEN format('ALTER LARGE OBJECT %s OWNER TO %I;', $1, $2) END,
    CASE WHEN $3 IS NOT NULL THEN format('REVOKE ALL ON LARGE OBJECT %s FROM %I;', $1, $2) END,
    (SELECT string_agg(format(CASE WHEN pg_get_userbyid(grantor) = $2 THEN '%2$s' ELSE 'SET LOCAL ROLE %s; %s SET LOCAL role TO DEFAULT;' END,
                              grantor::regrole,
                              format('GRANT %s ON LARGE OBJECT %s TO %s%s;', privilege_type, $1,
                                     CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END,
                                     CASE WHEN is_grantable THEN ' WITH GRANT OPTION' END)),
                       '' ORDER BY place)
     FROM privilege)) AS statements
