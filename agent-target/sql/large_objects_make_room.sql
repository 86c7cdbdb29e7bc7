-- Removes those of the large objects $1 that are Longhaul's from the source $2, or all if $3 allows replacing any.
-- Returns those that are there, and for each whether it was kept.
SELECT oid, CASE WHEN $3 OR EXISTS (SELECT FROM longhaul.LargeObject WHERE ObjectID = oid AND DatabaseID = $2 OFFSET 0)
                 THEN lo_unlink(oid) END IS NULL AS kept
FROM unnest($1::oid[]) AS wanted (object),
     LATERAL (SELECT oid FROM pg_largeobject_metadata WHERE oid = object OFFSET 0) AS found
