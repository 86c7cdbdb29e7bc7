-- Values that name built-in objects, in a database whose search path finds the user's namesakes first.
CREATE SCHEMA app;
CREATE TYPE app.point AS (x int);
CREATE TABLE app.pg_class (n int);
CREATE TABLE app.named (kind regtype, relation regclass);
INSERT INTO app.named VALUES ('pg_catalog.point', 'pg_catalog.pg_class'), ('app.point', 'app.pg_class');
ALTER DATABASE :"DBNAME" SET search_path = app, pg_catalog;
