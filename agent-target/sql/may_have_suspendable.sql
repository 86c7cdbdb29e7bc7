-- Gives a row if any of the tables $1 could have something that suspendable.sql lists, event triggers aside. That
-- takes milliseconds to plan, which adds up over thousands of plain tables. A foreign key has triggers at both ends.
SELECT FROM unnest($1::regclass[]) AS named (relation),
     LATERAL (SELECT FROM pg_class
              WHERE oid = relation
                AND (relkind <> 'r' OR relispartition OR relhastriggers OR relhasrules OR relchecks > 0 OR relrowsecurity)
              OFFSET 0) AS found
LIMIT 1
