SELECT r.*, t.SchemaName, t.TableName
FROM longhaul.RunRange r
JOIN longhaul.RunTable t USING (TableID)
WHERE RunID = $1
ORDER BY TableID, FirstPage
