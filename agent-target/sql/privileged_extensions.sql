-- The extensions that this role could not create, and whether it is a superuser.
SELECT current_setting('is_superuser')::bool AS superuser, quote_ident(e.name) AS name
FROM (SELECT) AS one
LEFT JOIN (pg_available_extensions e
           JOIN pg_available_extension_versions v ON v.name = e.name AND version = default_version AND superuser AND NOT trusted)
    ON NOT current_setting('is_superuser')::bool
