-- A diamond of inheritance with columns added late, columns with a default that older rows never stored, a table of
-- 1,600 columns, a table of generated columns alone, and sequences at their limits, shared, unlogged or descending.
SET client_min_messages = error;
CREATE TABLE top (id serial, a text);
CREATE TABLE left_side (l int) INHERITS (top);
CREATE TABLE right_side (r int, a text NOT NULL) INHERITS (top);
CREATE TABLE bottom (b int) INHERITS (right_side, left_side);
INSERT INTO top (a) VALUES ('top');
INSERT INTO bottom (a, l, r, b) VALUES ('bottom', 1, 2, 3);
ALTER TABLE top ADD late int DEFAULT 7;
ALTER TABLE ONLY top ALTER late SET DEFAULT 8;
ALTER TABLE ONLY left_side DROP l;
SELECT format('CREATE TABLE widest AS SELECT %s', string_agg(format('%s::int2 AS c%1$s', g), ', '))
FROM generate_series(1, 1600) g \gexec
CREATE TABLE computed (one int GENERATED ALWAYS AS (1) STORED);
INSERT INTO computed SELECT FROM generate_series(1, 3);

CREATE SEQUENCE spent MAXVALUE 9223372036854775807;
SELECT setval('spent', 9223372036854775807);
CREATE UNLOGGED SEQUENCE falling AS smallint INCREMENT -3 MINVALUE -10 MAXVALUE 10 CYCLE CACHE 2;
SELECT nextval('falling');
CREATE SEQUENCE restarted START 5;
ALTER SEQUENCE restarted RESTART 50;
CREATE TABLE behind (id int GENERATED ALWAYS AS IDENTITY (SEQUENCE NAME "Odd.Name" START 10),
                     shared int DEFAULT nextval('top_id_seq'));
INSERT INTO behind OVERRIDING SYSTEM VALUE VALUES (1000, DEFAULT);
