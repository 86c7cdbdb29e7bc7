-- For each of the tables $1, the columns of its primary key, or else of its narrowest unique index that can hold
-- no NULL, with their equality operators.
WITH key AS (
    SELECT DISTINCT ON (indrelid) indrelid, indkey, indclass, indnkeyatts
    FROM pg_index
    WHERE indrelid = ANY ($1::oid[]) AND indisunique AND indisvalid AND indpred IS NULL AND indexprs IS NULL
      AND NOT EXISTS (SELECT FROM pg_attribute
                      WHERE attrelid = indrelid AND attnum = ANY ((indkey::int2[])[0:indnkeyatts - 1])
                        AND (NOT attnotnull OR attgenerated <> ''))
    ORDER BY indrelid, indisprimary DESC, indnkeyatts, indexrelid
)
SELECT indrelid AS relation,
       (SELECT attname FROM pg_attribute WHERE attrelid = indrelid AND attnum = indkey[place]) AS name,
       coalesce((SELECT format('OPERATOR(%s.%s)', oprnamespace::regnamespace, oprname)
                 FROM pg_opclass c
                 JOIN pg_amop ON amopfamily = opcfamily AND amoplefttype = opcintype AND amoprighttype = opcintype
                 JOIN pg_am m ON m.oid = amopmethod AND amname = 'btree'
                 JOIN pg_operator o ON o.oid = amopopr
                 WHERE c.oid = indclass[place] AND amopstrategy = 3), '=') AS equals
FROM key, generate_series(0, indnkeyatts - 1) AS place
ORDER BY indrelid, place
