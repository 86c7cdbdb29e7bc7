-- Whether one of Longhaul's large objects was written after the last checkpoint of the table $1.
SELECT
FROM pg_largeobject p
JOIN longhaul.LargeObject ON ObjectID = loid
WHERE age(p.xmin) < (SELECT min(age(r.xmin)) FROM longhaul.RunRange r WHERE TableID = $1)
LIMIT 1
