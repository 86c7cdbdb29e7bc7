SELECT conrelid AS relation, conname AS name
FROM pg_constraint
WHERE conrelid = ANY ($1::oid[]) AND contype = 'c' AND NOT convalidated
