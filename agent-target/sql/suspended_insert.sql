-- What is recorded already keeps its statements, which describe it as it was before any load.
INSERT INTO longhaul.Suspended (Object, Stage, Restored, Restore, Validation, Examples, Reads)
VALUES ($1, $2, $3, $4, $5, $6, $7)
ON CONFLICT (Object) DO UPDATE SET Restored = excluded.Restored
