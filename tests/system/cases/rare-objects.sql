-- Objects that few databases have: operators and their classes, casts, aggregates, collations, conversions, text
-- search, access methods, statistics, publications, storage settings, procedures and SQL-standard bodies.
SET client_min_messages = error;
CREATE SCHEMA kit;
CREATE FUNCTION kit.backwards(int, int) RETURNS int LANGUAGE sql IMMUTABLE RETURN btint4cmp($2, $1);
CREATE OPERATOR kit.<<< (LEFTARG = int, RIGHTARG = int, FUNCTION = int4gt, COMMUTATOR = OPERATOR(kit.>>>));
CREATE OPERATOR kit.>>> (LEFTARG = int, RIGHTARG = int, FUNCTION = int4lt);
CREATE OPERATOR kit.=== (LEFTARG = int, RIGHTARG = int, FUNCTION = int4eq, COMMUTATOR = OPERATOR(kit.===));
CREATE OPERATOR CLASS kit.backwards FOR TYPE int USING btree AS
    OPERATOR 1 kit.<<<, OPERATOR 3 kit.===, OPERATOR 5 kit.>>>, FUNCTION 1 kit.backwards(int, int);
CREATE TYPE kit.pair AS (a int, b int);
CREATE FUNCTION kit.pair_sum(kit.pair) RETURNS int LANGUAGE sql IMMUTABLE RETURN $1.a + $1.b;
CREATE CAST (kit.pair AS int) WITH FUNCTION kit.pair_sum AS IMPLICIT;
CREATE AGGREGATE kit.product(int) (SFUNC = int4mul, STYPE = int, INITCOND = 1);
CREATE COLLATION kit.caseless (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
CREATE COLLATION kit.bytes FROM "C";
CREATE CONVERSION kit.latin FOR 'LATIN1' TO 'UTF8' FROM iso8859_1_to_utf8;
CREATE TEXT SEARCH DICTIONARY kit.words (TEMPLATE = simple, STOPWORDS = english);
CREATE TEXT SEARCH CONFIGURATION kit.search (COPY = english);
ALTER TEXT SEARCH CONFIGURATION kit.search ALTER MAPPING FOR asciiword WITH kit.words;
CREATE ACCESS METHOD other_heap TYPE TABLE HANDLER heap_tableam_handler;

CREATE TABLE item (id int PRIMARY KEY WITH (fillfactor = 50), name text COLLATE kit.caseless UNIQUE,
                   body text COLLATE "de-x-icu",
                   words tsvector GENERATED ALWAYS AS (to_tsvector('kit.search', body)) STORED,
                   EXCLUDE (id kit.backwards WITH OPERATOR(kit.===)))
    USING other_heap WITH (fillfactor = 70, toast.autovacuum_enabled = false);
CREATE TABLE next_to_item (id int);
INSERT INTO item SELECT g, 'Name' || g, 'the running dogs ' || g FROM generate_series(1, 50) g;
ALTER TABLE item ALTER body SET STORAGE external, ALTER body SET COMPRESSION lz4, ALTER id SET STATISTICS 7,
    ALTER name SET (n_distinct = -1), CLUSTER ON item_pkey, REPLICA IDENTITY USING INDEX item_pkey;
CREATE INDEX item_sum ON item ((ROW(id, id)::kit.pair::int), body COLLATE kit.bytes DESC NULLS LAST) INCLUDE (name);
ALTER INDEX item_sum ALTER 1 SET STATISTICS 9;
CREATE UNIQUE INDEX ON next_to_item (id) NULLS NOT DISTINCT;
CREATE STATISTICS kit.item_statistics ON id, lower(body) FROM item;
ALTER STATISTICS kit.item_statistics SET STATISTICS 11;
CREATE PROCEDURE kit.add_item(n int) LANGUAGE sql BEGIN ATOMIC
    INSERT INTO item (id) VALUES (n) ON CONFLICT ON CONSTRAINT item_pkey DO NOTHING;
    SELECT CASE WHEN n > 0 THEN ';' END;
END;
CREATE PUBLICATION some_rows FOR TABLE item (id, name) WHERE (id > 3), next_to_item WITH (publish = 'insert');
CREATE PUBLICATION whole_schema FOR TABLES IN SCHEMA kit, public;
CREATE PUBLICATION everything FOR ALL TABLES;
COMMENT ON CAST (kit.pair AS int) IS 'sum';
COMMENT ON OPERATOR kit.<<< (int, int) IS 'backwards';
COMMENT ON PUBLICATION everything IS 'all';
COMMENT ON INDEX item_pkey IS 'the index';
COMMENT ON CONSTRAINT item_pkey ON item IS 'the key';
