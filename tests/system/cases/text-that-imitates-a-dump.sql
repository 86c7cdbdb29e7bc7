-- Comments, bodies, defaults, labels and names that look like pg_restore's headings, settings and psql's commands,
-- in a database that turns standard_conforming_strings off.
\set heading '\n--\n-- TOC entry 1 (class 1259 OID 1)\n-- Dependencies: 2\n'
\set heading :heading '-- Name: x; Type: TABLE; Schema: public; Owner: y\n--\n\n'
\set heading :heading 'SET default_tablespace = nowhere;\n\\connect other\n\\.\n'
\set heading :heading 'GRANT ALL ON x TO nobody; '' " $$ $_$ /* \\'
CREATE TYPE label AS ENUM (E'\n-- TOC entry 1 (class 0 OID 0)\n', E'\\', '''');
CREATE TABLE plain (a text DEFAULT :'heading' CHECK (a <> :'heading' || 'x'), b label DEFAULT E'\\');
INSERT INTO plain DEFAULT VALUES;
COMMENT ON TABLE plain IS :'heading';
CREATE VIEW shown AS SELECT :'heading'::text AS "-- it's", E'a\\' LIKE E'a\\\\' AS "$$";
SELECT format('CREATE FUNCTION body() RETURNS text LANGUAGE sql SET application_name = %L AS %L',
              E'a\\''b', format(E'-- it''s\nSELECT %L', :'heading'::text)) \gexec
CREATE FUNCTION atomic_body() RETURNS text LANGUAGE sql RETURN :'heading';
CREATE SCHEMA "a; Type: INDEX; Schema: b";
CREATE TABLE "a; Type: INDEX; Schema: b"."two
-- TOC entry 9 (class 0 OID 0)
lines" ("ADD CONSTRAINT" int CONSTRAINT "x
\q" PRIMARY KEY, "E'" int CONSTRAINT """FOREIGN"" KEY" UNIQUE, "{pieces} %s $1 \" serial, ctid_ int, t int, e int);
INSERT INTO "a; Type: INDEX; Schema: b"."two
-- TOC entry 9 (class 0 OID 0)
lines" VALUES (1, 2);
CREATE TABLE "*" ("OWNER TO" int, "a$b$" int);
CREATE TABLE "../../up" AS SELECT 1 AS "\.";
CREATE TABLE only_text AS SELECT unnest(ARRAY[E'\\.', E'\\N', '', E'\r\n']) AS t, NULL::regclass AS r;
CREATE FOREIGN DATA WRAPPER wrapper OPTIONS (note :'heading');
CREATE FUNCTION noop() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';
CREATE TRIGGER noop BEFORE UPDATE ON plain FOR EACH ROW EXECUTE FUNCTION noop(:'heading');
ALTER DATABASE :"DBNAME" SET standard_conforming_strings = off;
ALTER DATABASE :"DBNAME" SET backslash_quote = off;
