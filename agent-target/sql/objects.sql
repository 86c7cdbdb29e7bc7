-- Every object that was made in this database. Most depend on something, and those of the other catalogs need not.
SELECT type || ' ' || identity AS object
FROM (SELECT classid, objid FROM pg_depend
      UNION SELECT tableoid, oid FROM pg_namespace
      UNION SELECT tableoid, oid FROM pg_extension
      UNION SELECT tableoid, oid FROM pg_foreign_data_wrapper
      UNION SELECT tableoid, oid FROM pg_publication
      UNION SELECT tableoid, oid FROM pg_am
      UNION SELECT tableoid, oid FROM pg_cast) AS o,
     pg_identify_object(classid, objid, 0)
WHERE objid >= 16384 AND identity IS NOT NULL
