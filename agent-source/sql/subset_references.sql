-- The foreign keys to the tables $1, without their copies for partitions: a row for each pair of columns, with
-- the operator that compares the parent's to the child's, and the types that it takes unless it takes any.
SELECT conname AS name, conrelid AS child, confrelid AS parent, confmatchtype = 'f' AS match_full, place,
       (SELECT attname FROM pg_attribute WHERE attrelid = conrelid AND attnum = conkey[place]) AS child_column,
       (SELECT attname FROM pg_attribute WHERE attrelid = confrelid AND attnum = confkey[place]) AS parent_column,
       format('OPERATOR(%s.%s)', oprnamespace::regnamespace, oprname) AS equals, oprname = '=' AS is_equality,
       (SELECT format_type(oid, -1) FROM pg_type WHERE oid = oprleft AND typtype <> 'p') AS parent_type,
       (SELECT format_type(oid, -1) FROM pg_type WHERE oid = oprright AND typtype <> 'p') AS child_type
FROM pg_constraint c
CROSS JOIN generate_subscripts(conkey, 1) AS place
JOIN pg_operator o ON o.oid = conpfeqop[place]
WHERE contype = 'f' AND conparentid = 0 AND confrelid = ANY ($1::oid[])
ORDER BY conrelid::regclass::text COLLATE "C", conname, place
