-- Rows that are older than a NOT VALID constraint: on a domain, on an inherited table, on a
-- partitioned one, and as a foreign key.
CREATE DOMAIN score AS int;
CREATE TABLE game (points score);
INSERT INTO game VALUES (-1), (5);
ALTER DOMAIN score ADD CONSTRAINT positive CHECK (VALUE > 0) NOT VALID;
COMMENT ON CONSTRAINT positive ON DOMAIN score IS 'since the new rules';
CREATE TABLE parent (n int);
CREATE TABLE child () INHERITS (parent);
INSERT INTO child VALUES (-1);
ALTER TABLE parent ADD CONSTRAINT positive CHECK (n > 0) NOT VALID;
ALTER TABLE parent ADD CONSTRAINT only_children CHECK (false) NO INHERIT;
CREATE TABLE split (n int) PARTITION BY LIST (n);
CREATE TABLE split_rest PARTITION OF split DEFAULT;
INSERT INTO split VALUES (-1);
ALTER TABLE split ADD CONSTRAINT positive CHECK (n > 0) NOT VALID;
CREATE TABLE known (n int PRIMARY KEY);
ALTER TABLE child ADD CONSTRAINT "FOREIGN" FOREIGN KEY (n) REFERENCES known NOT VALID;
