-- What must be out of the way while the tables $1 are written and those of $2 emptied, with the statements that
-- remove it and bring it back as it is. $3 and $4 pair tables with the checks that the source's rows need not meet.
-- The tables $7 are written by INSERT, which unlike COPY obeys rules.
-- If $5 is not NULL, the answer is instead that table's foreign key $6, as one that is to become valid.
WITH RECURSIVE below (relation, emptied) AS (
    SELECT to_regclass(name)::oid, false FROM unnest($1::text[]) AS name
    UNION
    SELECT to_regclass(name)::oid, true FROM unnest($2::text[]) AS name
    UNION
    SELECT inhrelid, emptied FROM below JOIN pg_inherits ON inhparent = relation JOIN pg_partitioned_table ON partrelid = relation
),
tree (relation, emptied) AS (
    TABLE below
    UNION
    SELECT inhparent, emptied FROM tree JOIN pg_inherits ON inhrelid = relation JOIN pg_partitioned_table ON partrelid = inhparent
),
-- Dropping a partitioned table's key drops its partitions' keys, which have names and comments of their own.
key (id, relation, depth) AS (
    SELECT oid, conrelid, 0
    FROM pg_constraint
    WHERE contype = 'f' AND conparentid = 0
      AND (conrelid IN (SELECT relation FROM tree) OR confrelid IN (SELECT relation FROM tree WHERE emptied)
           OR conrelid = to_regclass($5) AND conname = $6)
    UNION ALL
    SELECT oid, conrelid, depth + 1 FROM key JOIN pg_constraint ON conparentid = id AND conrelid <> relation
),
unmet_check (id) AS (
    SELECT c.oid
    FROM unnest($3::text[], $4::name[]) AS unmet (relation, name)
    JOIN pg_constraint c ON conrelid = to_regclass(relation) AND conname = name
    WHERE contype = 'c' AND NOT convalidated AND coninhcount = 0
),
constraints AS (
    SELECT c.*, depth, t.relowner, format('ALTER TABLE %s', conrelid::regclass) AS alter_table,
           obj_description(c.oid, 'pg_constraint') AS comment,
           (convalidated OR $5 IS NOT NULL) AND t.relkind <> 'p' AS validated_later
    FROM (SELECT id, depth FROM key UNION ALL SELECT id, 0 FROM unmet_check) AS chosen
    JOIN pg_constraint c ON c.oid = id
    JOIN pg_class t ON t.oid = conrelid
)
SELECT format('%s %I on %s', CASE contype WHEN 'f' THEN 'foreign key' ELSE 'check' END, conname, conrelid::regclass) AS object,
       100 - depth AS stage,
       CASE depth WHEN 0 THEN format('%s DROP CONSTRAINT %I;', alter_table, conname) ELSE '' END AS suspension,
       format('%s ADD CONSTRAINT %I %s%s; COMMENT ON CONSTRAINT %2$I ON %5$s IS %6$L;', alter_table, conname,
              pg_get_constraintdef(oid), CASE WHEN validated_later AND convalidated THEN ' NOT VALID' END,
              conrelid::regclass, comment) AS restore,
       CASE WHEN validated_later THEN format('%s VALIDATE CONSTRAINT %I;', alter_table, conname) END AS validation,
       (SELECT format('SELECT DISTINCT format(''(%%s)=%%s'', %L, ROW(%s)) AS key FROM %s c'
                      ' WHERE ROW(%2$s) IS NOT NULL AND NOT EXISTS (SELECT FROM %4$s p WHERE %5$s)',
                      string_agg(a.attname, ', ' ORDER BY place), string_agg(format('c.%I', a.attname), ', ' ORDER BY place),
                      conrelid::regclass, confrelid::regclass,
                      string_agg(format('p.%I OPERATOR(%s.%s) c.%I', b.attname, oprnamespace::regnamespace, oprname, a.attname),
                                 ' AND '))
        FROM generate_subscripts(conkey, 1) AS place
        JOIN pg_attribute a ON a.attrelid = conrelid AND a.attnum = conkey[place]
        JOIN pg_attribute b ON b.attrelid = confrelid AND b.attnum = confkey[place]
        JOIN pg_operator o ON o.oid = conpfeqop[place]
        HAVING contype = 'f') AS examples,
       CASE contype WHEN 'f' THEN ARRAY[conrelid::regclass::text, confrelid::regclass::text] END AS reads,
       pg_has_role(relowner, 'USAGE') AND (contype <> 'f' OR has_any_column_privilege(confrelid, 'REFERENCES')) AS permitted
FROM constraints
UNION ALL
SELECT format('trigger %I on %s', tgname, tgrelid::regclass), 200,
       format('ALTER TABLE ONLY %s DISABLE TRIGGER %I;', tgrelid::regclass, tgname),
       format('ALTER TABLE ONLY %s ENABLE %s TRIGGER %I;', tgrelid::regclass,
              CASE tgenabled WHEN 'A' THEN 'ALWAYS' WHEN 'R' THEN 'REPLICA' END, tgname),
       NULL, NULL, NULL, pg_has_role(relowner, 'USAGE')
FROM pg_trigger g
JOIN pg_class t ON t.oid = tgrelid
WHERE tgrelid IN (SELECT relation FROM below) AND tgenabled <> 'D'
  -- Before version 15, a partition's copy of its parent's trigger counts as internal.
  AND (NOT tgisinternal OR tgparentid <> 0 AND NOT EXISTS (SELECT FROM pg_constraint WHERE oid = tgconstraint AND contype <> 't'))
UNION ALL
SELECT format('rule %I on %s', rulename, ev_class::regclass), 200,
       format('ALTER TABLE ONLY %s DISABLE RULE %I;', ev_class::regclass, rulename),
       format('ALTER TABLE ONLY %s ENABLE %s RULE %I;', ev_class::regclass,
              CASE ev_enabled WHEN 'A' THEN 'ALWAYS' WHEN 'R' THEN 'REPLICA' END, rulename),
       NULL, NULL, NULL, pg_has_role(relowner, 'USAGE')
FROM pg_rewrite
JOIN pg_class t ON t.oid = ev_class
WHERE ev_enabled <> 'D'
  AND (ev_type = '4' AND ev_class IN (SELECT relation FROM below WHERE emptied)
       OR ev_type = '3' AND ev_class IN (SELECT to_regclass(name) FROM unnest($7::text[]) AS name))
UNION ALL
SELECT format('forced row security on %s', oid::regclass), 300,
       format('ALTER TABLE ONLY %s NO FORCE ROW LEVEL SECURITY;', oid::regclass),
       format('ALTER TABLE ONLY %s FORCE ROW LEVEL SECURITY;', oid::regclass),
       NULL, NULL, NULL, pg_has_role(relowner, 'USAGE')
FROM pg_class
WHERE oid IN (SELECT relation FROM tree) AND relrowsecurity AND relforcerowsecurity AND row_security_active(oid)
UNION ALL
-- An event trigger would fire on all of the above, and may write to the very tables that are being loaded.
SELECT format('event trigger %I', evtname), 400, format('ALTER EVENT TRIGGER %I DISABLE;', evtname),
       format('ALTER EVENT TRIGGER %I ENABLE %s;', evtname, CASE evtenabled WHEN 'A' THEN 'ALWAYS' WHEN 'R' THEN 'REPLICA' END),
       NULL, NULL, NULL, true
FROM pg_event_trigger
WHERE evtenabled <> 'D' AND evtevent <> 'login' AND pg_has_role(evtowner, 'USAGE') AND $5 IS NULL
ORDER BY stage DESC, object
