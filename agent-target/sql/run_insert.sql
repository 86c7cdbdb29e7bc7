INSERT INTO longhaul.Run (Address, Export, DatabaseID, Tables, Excludes, NoOwner, LoadName, Loads, State, Lease,
                          SnapshotTime, SearchPath, TimeZone)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8, 'LOADING', '', now(), '', '')
RETURNING RunID
