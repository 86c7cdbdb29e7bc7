-- Those of the tables $1 that are the first of the tables $2, or in one partition tree with it.
SELECT name
FROM unnest($1::text[]) AS name, to_regclass(name) AS relation, to_regclass(($2::text[])[1]) AS other
WHERE coalesce(pg_partition_root(relation), relation) = coalesce(pg_partition_root(other), other)
