-- A clinic whose subset is its patients in the north. All that must stay at the source has "hush" in it.
CREATE DOMAIN short_name AS varchar(12) CHECK (VALUE <> '');
CREATE TABLE doctor (id int PRIMARY KEY, name text, chief int REFERENCES doctor);
CREATE TABLE patient (
    email text PRIMARY KEY,
    name short_name,
    region text,
    age int,
    doctor int REFERENCES doctor,
    photo oid,
    scan oid,
    badge text GENERATED ALWAYS AS (upper(name) || '/' || region) STORED
);
CREATE TABLE visit (id int, patient text REFERENCES patient, note text, year int) PARTITION BY RANGE (year);
CREATE TABLE visit_old PARTITION OF visit FOR VALUES FROM (MINVALUE) TO (2020);
CREATE TABLE visit_new (year int, note text, patient text, id int);
ALTER TABLE visit ATTACH PARTITION visit_new DEFAULT;
CREATE TABLE letter (patient text REFERENCES patient, body text);
CREATE TABLE urgent_letter (phone text) INHERITS (letter);
CREATE TABLE payroll (line text);
CREATE MATERIALIZED VIEW names AS SELECT name FROM patient;

INSERT INTO doctor VALUES (1, 'Chief', NULL), (2, 'North', 1), (3, 'hush south', 1);
INSERT INTO patient
SELECT 'hush' || g || '@example.org', 'hush ' || g, CASE WHEN g % 3 = 0 THEN 'north' ELSE 'hush south' END, g,
       CASE WHEN g % 3 = 0 THEN 2 ELSE 3 END,
       CASE WHEN g < 4 THEN lo_from_bytea(0, 'hush photo') END,
       CASE WHEN g < 4 THEN lo_from_bytea(0, CASE g WHEN 3 THEN 'shown' ELSE 'hush scan' END::bytea) END
FROM generate_series(1, 300) g;
INSERT INTO visit SELECT age, email, 'hush note', 2018 + age % 4 FROM patient;
INSERT INTO letter SELECT email, 'hush body' FROM patient;
INSERT INTO urgent_letter SELECT email, 'hush body', 'hush phone' FROM patient;
INSERT INTO payroll VALUES ('hush pay');
REFRESH MATERIALIZED VIEW names;
ANALYZE;

CREATE FOREIGN DATA WRAPPER elsewhere;
CREATE SERVER bank FOREIGN DATA WRAPPER elsewhere;
CREATE USER MAPPING FOR PUBLIC SERVER bank OPTIONS (password 'hush password');
