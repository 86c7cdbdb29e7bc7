-- What depends on the relations that the run $1 created, and is not the run's to drop with them.
WITH created AS (
    SELECT ObjectType, ObjectIdentity FROM longhaul.SchemaStep WHERE RunID = $1 AND State = 'DONE'
),
relation AS MATERIALIZED (
    SELECT c.oid, c.reltype
    FROM created
    JOIN pg_class c ON c.oid = CASE WHEN ObjectType IN ('table', 'view', 'materialized view', 'foreign table', 'sequence')
                                    THEN to_regclass(ObjectIdentity) END
),
dependent AS MATERIALIZED (
    SELECT classid, objid FROM pg_depend JOIN relation r ON (refclassid, refobjid) = ('pg_class'::regclass, r.oid) WHERE deptype = 'n'
    UNION
    SELECT classid, objid FROM pg_depend JOIN relation ON (refclassid, refobjid) = ('pg_type'::regclass, reltype) WHERE deptype = 'n'
    UNION
    -- A partition would go with its root, even without CASCADE.
    SELECT 'pg_class'::regclass, inhrelid FROM pg_inherits JOIN relation r ON inhparent = r.oid
)
SELECT DISTINCT pg_describe_object(d.classid, d.objid, 0) AS object
FROM dependent d, pg_identify_object(d.classid, d.objid, 0) AS i
WHERE (i.type, i.identity) NOT IN (TABLE created)
  -- A part of one of those relations, such as its key or its view's query, goes with it.
  AND NOT EXISTS (SELECT FROM pg_depend p JOIN relation r ON (p.refclassid, p.refobjid) = ('pg_class'::regclass, r.oid)
                  WHERE (p.classid, p.objid) = (d.classid, d.objid) AND p.deptype IN ('a', 'i') AND i.type NOT IN ('table', 'foreign table'))
ORDER BY 1
LIMIT 10
