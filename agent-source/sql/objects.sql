-- For each object of the catalogs $1 with the OIDs $2: what it is, the relation or domain that it is a part of,
-- and whether only a superuser can create it.
SELECT o.place, i.type, i.identity, whole.refclassid AS whole_class, whole.refobjid AS whole_object,
       CASE i.type
           WHEN 'function' THEN (SELECT proleakproof OR NOT lanpltrusted FROM pg_proc p JOIN pg_language l ON l.oid = prolang
                                 WHERE p.oid = o.object)
           WHEN 'procedure' THEN (SELECT NOT lanpltrusted FROM pg_proc p JOIN pg_language l ON l.oid = prolang
                                  WHERE p.oid = o.object)
           WHEN 'type' THEN (SELECT typtype IN ('b', 'p') FROM pg_type WHERE oid = o.object)
           WHEN 'cast' THEN (SELECT castmethod = 'b' FROM pg_cast WHERE oid = o.object)
           WHEN 'publication' THEN (SELECT puballtables FROM pg_publication WHERE oid = o.object)
           ELSE i.type IN ('access method', 'event trigger', 'foreign-data wrapper', 'language', 'operator class',
                           'operator family', 'publication namespace', 'text search parser', 'text search template')
       END AS privileged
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
