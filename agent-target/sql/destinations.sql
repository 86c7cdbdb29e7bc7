-- Which of the relations with the schemas $1 and the names $2 exist, and what this role may do with them.
SELECT DISTINCT c.oid, nspname AS schema, relname AS name, relkind AS kind,
       has_schema_privilege(n.oid, 'USAGE') AND has_table_privilege(c.oid, 'INSERT') AND has_table_privilege(c.oid, 'SELECT')
           AS writable,
       relrowsecurity AND row_security_active(c.oid) AND NOT pg_has_role(relowner, 'USAGE') AS rows_hidden,
       has_table_privilege(c.oid, 'TRUNCATE') AS truncatable
FROM unnest($1::name[], $2::name[]) AS wanted (schema, name)
JOIN pg_namespace n ON nspname = wanted.schema
JOIN pg_class c ON relnamespace = n.oid AND relname = wanted.name
