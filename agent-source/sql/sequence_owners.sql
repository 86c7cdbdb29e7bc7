-- Each sequence with the column that owns it, and then with those that draw from it.
SELECT sequence, relation, attname AS name
FROM (SELECT objid, refobjid, refobjsubid, true FROM pg_depend
      WHERE classid = 'pg_class'::regclass AND refclassid = 'pg_class'::regclass AND deptype IN ('a', 'i')
      UNION ALL
      SELECT refobjid, adrelid, adnum, false
      FROM pg_depend JOIN pg_attrdef d ON classid = 'pg_attrdef'::regclass AND objid = d.oid
      WHERE refclassid = 'pg_class'::regclass) AS use (sequence, relation, place, owns)
JOIN pg_sequence ON seqrelid = sequence
JOIN pg_attribute ON attrelid = relation AND attnum = place
GROUP BY sequence, relation, attname
ORDER BY bool_or(owns) DESC, relation
