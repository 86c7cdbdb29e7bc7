-- Three levels of partitions across schemas, attached with reordered and dropped columns, with hashes of enums
-- below a range, keys and foreign keys in both directions, an incomplete partitioned index and cloned triggers.
CREATE SCHEMA old;
CREATE TYPE mood AS ENUM ('sad', 'calm', 'glad', 'wild');
CREATE TABLE event (id int GENERATED ALWAYS AS IDENTITY, year int, mood mood, note text,
                    twice int GENERATED ALWAYS AS (year * 2) STORED, PRIMARY KEY (id, year, mood))
    PARTITION BY RANGE (year);
CREATE TABLE old.early (note text, gone int, mood mood NOT NULL, twice int GENERATED ALWAYS AS (year * 2) STORED,
                        year int NOT NULL, id int NOT NULL) PARTITION BY LIST (year);
ALTER TABLE old.early DROP gone;
CREATE TABLE old.first (year int NOT NULL, id int NOT NULL, twice int GENERATED ALWAYS AS (year * 2) STORED,
                        note text, mood mood NOT NULL) PARTITION BY HASH (mood);
CREATE TABLE first_0 PARTITION OF old.first FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE first_1 PARTITION OF old.first FOR VALUES WITH (MODULUS 4, REMAINDER 1);
CREATE UNLOGGED TABLE first_3 PARTITION OF old.first FOR VALUES WITH (MODULUS 4, REMAINDER 3);
ALTER TABLE old.early ATTACH PARTITION old.first FOR VALUES IN (2000);
CREATE TABLE old.rest PARTITION OF old.early DEFAULT;
ALTER TABLE event ATTACH PARTITION old.early FOR VALUES FROM (MINVALUE) TO (2003);
CREATE TABLE late PARTITION OF event (note DEFAULT 'late', CHECK (id > 0)) FOR VALUES FROM (2003) TO (2010);
CREATE TABLE childless PARTITION OF event FOR VALUES FROM (2010) TO (2020) PARTITION BY LIST (mood);
INSERT INTO event (year, mood, note)
SELECT 2000 + g % 5, (enum_range(NULL::mood))[1 + g % 4], 'n' || g FROM generate_series(1, 400) g;
CREATE INDEX ON event (lower(note));
CREATE INDEX incomplete ON ONLY event (twice);
CREATE INDEX late_twice ON late (twice);
ALTER INDEX incomplete ATTACH PARTITION late_twice;

CREATE TABLE remark (mood mood, year int, id int, FOREIGN KEY (id, year, mood) REFERENCES event ON DELETE CASCADE)
    PARTITION BY HASH (id);
CREATE TABLE remark_0 PARTITION OF remark FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE remark_1 PARTITION OF remark FOR VALUES WITH (MODULUS 2, REMAINDER 1);
INSERT INTO remark SELECT mood, year, id FROM event;
CREATE FUNCTION spoil() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.note = ''spoilt''; RETURN NEW; END';
CREATE TRIGGER spoil BEFORE INSERT ON event FOR EACH ROW EXECUTE FUNCTION spoil();
ALTER TABLE late DISABLE TRIGGER spoil;
ALTER TABLE old.rest ENABLE ALWAYS TRIGGER spoil;

CREATE DOMAIN moods AS mood[];
CREATE TABLE diary (moods moods) PARTITION BY HASH (moods);
CREATE TABLE diary_0 PARTITION OF diary FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE diary_1 PARTITION OF diary FOR VALUES WITH (MODULUS 2, REMAINDER 1);
INSERT INTO diary SELECT ARRAY[a, b] FROM unnest(enum_range(NULL::mood)) a, unnest(enum_range(NULL::mood)) b;
