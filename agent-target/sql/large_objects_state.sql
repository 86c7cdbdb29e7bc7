SELECT count(*) AS made, count(m.oid) AS present
FROM longhaul.LargeObject
LEFT JOIN pg_largeobject_metadata m ON m.oid = ObjectID
