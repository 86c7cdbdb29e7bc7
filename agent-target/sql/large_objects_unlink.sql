-- Removes a few of the large objects that Longhaul made: each takes a lock.
WITH forgotten AS (
    DELETE FROM longhaul.LargeObject WHERE ObjectID IN (SELECT ObjectID FROM longhaul.LargeObject LIMIT 500) RETURNING ObjectID
)
SELECT (SELECT lo_unlink(oid) FROM pg_largeobject_metadata WHERE oid = ObjectID) FROM forgotten
