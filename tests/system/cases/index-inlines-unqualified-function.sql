-- Planning any query of these tables inlines an SQL function whose body needs the search path.
CREATE EXTENSION earthdistance CASCADE;
CREATE TABLE place (latitude float8, longitude float8);
CREATE INDEX ON place USING gist (ll_to_earth(latitude, longitude));
INSERT INTO place VALUES (52.5, 13.4);
CREATE FUNCTION tidy(text) RETURNS text LANGUAGE sql IMMUTABLE AS 'SELECT lower($1)';
CREATE FUNCTION key_of(text) RETURNS text LANGUAGE sql IMMUTABLE AS 'SELECT tidy($1)';
CREATE TABLE word (spelling text PRIMARY KEY, source regclass);
CREATE UNIQUE INDEX ON word (key_of(spelling));
CREATE STATISTICS word_keys ON key_of(spelling) FROM word;
INSERT INTO word VALUES ('Tree', 'place');
CREATE TABLE usage (spelling text REFERENCES word);
INSERT INTO usage VALUES ('Tree');
