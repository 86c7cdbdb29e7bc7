-- Makes room for the large object $1, if it is Longhaul's from the source $2, or if $3 allows replacing any.
SELECT lo_unlink(oid)
FROM pg_largeobject_metadata
WHERE oid = $1 AND ($3 OR EXISTS (SELECT FROM longhaul.LargeObject WHERE ObjectID = $1 AND DatabaseID = $2))
