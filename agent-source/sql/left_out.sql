-- What follows from choosing the relations $1 and not the relations $2: which objects are needed for the former,
-- and which must be left out because they need one of the latter. An unchosen table that a chosen one is built on
-- is needed, so it comes without its rows.
WITH RECURSIVE needed (class, object) AS (
    SELECT 'pg_class'::regclass::oid, oid FROM pg_class c
    WHERE oid = ANY ($1::oid[]) AND relkind NOT IN ('v', 'm')
      -- A sequence goes with the table that owns it.
      AND NOT (relkind = 'S' AND EXISTS (SELECT FROM pg_depend
                                         WHERE classid = 'pg_class'::regclass AND objid = c.oid AND deptype IN ('a', 'i')
                                           AND refclassid = 'pg_class'::regclass AND refobjid = ANY ($2::oid[])))
    UNION
    SELECT next.class, next.object
    FROM needed n
    CROSS JOIN LATERAL (
        -- What it refers to, except that a sequence can do without the table that owns it,
        SELECT refclassid, refobjid
        FROM pg_depend
        WHERE classid = n.class AND objid = n.object
          AND NOT (deptype = 'a' AND EXISTS (SELECT FROM pg_sequence WHERE n.class = 'pg_class'::regclass AND seqrelid = n.object))
        UNION ALL
        -- and what is written inside its definition.
        SELECT classid, objid
        FROM pg_depend
        WHERE refclassid = n.class AND refobjid = n.object
          AND (deptype = 'i'
               OR deptype = 'a' AND (classid = 'pg_attrdef'::regclass
                                     OR classid = 'pg_class'::regclass AND EXISTS (SELECT FROM pg_sequence WHERE seqrelid = objid)
                                     OR classid = 'pg_constraint'::regclass
                                        AND EXISTS (SELECT FROM pg_constraint WHERE oid = objid AND contype = 'c')))
    ) AS next (class, object)
),
left_out (class, object) AS (
    (SELECT 'pg_class'::regclass::oid, unnest($2::oid[]) EXCEPT TABLE needed)
    UNION
    SELECT 'pg_constraint'::regclass::oid, oid FROM pg_constraint WHERE confrelid = ANY ($2::oid[])
    UNION
    SELECT next.class, next.object
    FROM left_out l
    CROSS JOIN LATERAL (
        SELECT classid, objid FROM pg_depend WHERE refclassid = l.class AND refobjid = l.object
        UNION ALL
        SELECT refclassid, refobjid FROM pg_depend WHERE classid = l.class AND objid = l.object AND deptype = 'i'
    ) AS next (class, object)
    WHERE (next.class, next.object) NOT IN (TABLE needed)
)
SELECT class, object, true AS needed FROM needed WHERE class = 'pg_class'::regclass
UNION ALL
SELECT class, object, false FROM left_out
