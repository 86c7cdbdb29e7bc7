-- For each object of the catalogs $1 with the OIDs $2: what it is, and the relation or domain that it is a part of.
SELECT o.place, i.type, i.identity, whole.refclassid AS whole_class, whole.refobjid AS whole_object
FROM unnest($1::oid[], $2::oid[]) WITH ORDINALITY AS o (class, object, place)
CROSS JOIN pg_identify_object(o.class, o.object, 0) AS i
LEFT JOIN LATERAL (
    SELECT refclassid, refobjid
    FROM pg_depend
    WHERE classid = o.class AND objid = o.object AND deptype IN ('a', 'i')
      AND refclassid IN ('pg_class'::regclass, 'pg_type'::regclass)
      AND i.type NOT IN ('table', 'foreign table', 'type', 'composite type')
    LIMIT 1
) AS whole ON true
WHERE o.class <> 0
