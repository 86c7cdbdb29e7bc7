-- Removes a few of the large objects that Longhaul made from the source $2, among $1 unless that is NULL:
-- each takes a lock.
WITH forgotten AS (
    DELETE FROM longhaul.LargeObject
    WHERE ObjectID IN (SELECT ObjectID FROM longhaul.LargeObject WHERE DatabaseID = $2 AND ($1::oid[] IS NULL OR ObjectID = ANY ($1)) LIMIT 500)
    RETURNING ObjectID
)
SELECT (SELECT lo_unlink(oid) FROM pg_largeobject_metadata WHERE oid = ObjectID) FROM forgotten
