-- The statements that give the large objects $1 the owners $2, the privileges $3 and the comments $4. A privilege is
-- granted by the role that granted it at the source.
SELECT string_agg(concat(
    CASE WHEN comment IS NOT NULL THEN format('COMMENT ON LARGE OBJECT %s IS %L;', object, comment) END,
    CASE WHEN owner <> current_user THEN format('ALTER LARGE OBJECT %s OWNER TO %I;', object, owner) END,
    CASE WHEN acl IS NOT NULL THEN format('REVOKE ALL ON LARGE OBJECT %s FROM %I;', object, owner) END,
    (SELECT string_agg(format(CASE WHEN pg_get_userbyid(grantor) = owner THEN '%2$s' ELSE 'SET LOCAL ROLE %s; %s SET LOCAL role TO DEFAULT;' END,
                              grantor::regrole,
                              format('GRANT %s ON LARGE OBJECT %s TO %s%s;', privilege_type, object,
                                     CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END,
                                     CASE WHEN is_grantable THEN ' WITH GRANT OPTION' END)),
                       '' ORDER BY place)
     FROM unnest(acl::aclitem[]) WITH ORDINALITY AS item (entry, place), aclexplode(ARRAY[entry]))), '') AS statements
FROM unnest($1::oid[], $2::text[], $3::text[], $4::text[]) AS described (object, owner, acl, comment)
