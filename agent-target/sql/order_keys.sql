-- Each of the tables $1 with its place among them and its partition tree, and then each tree with those that its
-- foreign keys refer to. $2 adds the keys that are suspended, each as its table and then the one that it refers to.
WITH member AS MATERIALIZED (
    SELECT place, coalesce(pg_partition_root(relation), relation)::oid AS tree
    FROM unnest($1::text[]) WITH ORDINALITY AS t (name, place), to_regclass(name) AS relation
    WHERE relation IS NOT NULL
),
key (child, parent) AS (
    SELECT conrelid, confrelid FROM pg_constraint WHERE contype = 'f'
    UNION ALL
    SELECT to_regclass(min(name) FILTER (WHERE place % 2 = 1)), to_regclass(min(name) FILTER (WHERE place % 2 = 0))
    FROM unnest($2::text[]) WITH ORDINALITY AS t (name, place)
    GROUP BY (place - 1) / 2
),
link AS MATERIALIZED (
    SELECT DISTINCT coalesce(pg_partition_root(child), child)::oid AS tree,
                    coalesce(pg_partition_root(parent), parent)::oid AS parent
    FROM key
)
SELECT tree, place, NULL::oid AS parent FROM member
UNION ALL
SELECT tree, NULL, parent FROM link
WHERE tree <> parent AND tree IN (SELECT tree FROM member) AND parent IN (SELECT tree FROM member)
ORDER BY place, tree, parent
