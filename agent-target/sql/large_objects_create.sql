-- Creates the large objects $1, as Longhaul's from the source $2.
INSERT INTO longhaul.LargeObject SELECT lo_create(object), $2 FROM unnest($1::oid[]) AS object
ON CONFLICT (ObjectID) DO UPDATE SET DatabaseID = $2
