-- The database's default collation. The name of the column for ICU differs between versions.
SELECT coalesce(to_jsonb(d) ->> 'datlocale', to_jsonb(d) ->> 'daticulocale', datcollate) AS collation
FROM pg_database d
WHERE datname = current_database()
