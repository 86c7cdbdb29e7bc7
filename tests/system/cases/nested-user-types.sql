-- User types inside each other, with dropped attributes, ranges and multiranges of them, a table's row type as a
-- column, a typed table, a base type of the user's, and extension types inside arrays and composites.
CREATE EXTENSION hstore;
CREATE EXTENSION citext;
CREATE EXTENSION ltree;
CREATE EXTENSION cube;
CREATE EXTENSION seg;
CREATE TYPE size AS ENUM ('', 'a,b', 'NULL', 'x"y');
ALTER TYPE size ADD VALUE 'first' BEFORE '';
CREATE DOMAIN sizes AS size[] CHECK (cardinality(VALUE) < 9);
CREATE TYPE inner_part AS (gone int, sizes sizes, tags hstore, cost numeric(6, 2), span seg);
ALTER TYPE inner_part DROP ATTRIBUTE gone;
CREATE TYPE outer_part AS (parts inner_part[], name citext, class regclass);
CREATE TYPE nothing AS ();
CREATE TYPE size_range AS RANGE (subtype = size, multirange_type_name = size_ranges);
CREATE TYPE text_range AS RANGE (subtype = text, collation = "C");
CREATE TYPE class_range AS RANGE (subtype = regclass);
CREATE DOMAIN short AS varchar(3) NOT NULL DEFAULT 'abc';
CREATE TABLE place (id int, name text);
CREATE TABLE typed OF inner_part (cost WITH OPTIONS DEFAULT 1);
CREATE TABLE holder (o outer_part, e nothing, r size_range, m size_ranges, ms size_ranges[], t text_range,
                     c class_multirange, p place, ps place[], s short[], l ltree[], q lquery, u cube);
INSERT INTO typed VALUES ('{"",NULL,"NULL"}', 'a=>NULL,"b\\"=>"c d"', 1.5, '1 .. 2');
INSERT INTO holder VALUES
    (ROW(ARRAY[ROW('[0:1]={"a,b","x\"y"}', 'k=>v', 'NaN', '~5')::inner_part, NULL,
               ROW(NULL, NULL, NULL, NULL)::inner_part],
         'MiXed', 'place'),
     '()', '[first,"NULL")', '{[first,""],["NULL",)}', '{"{}",NULL}', '["a b","z\\")', '{[place,place]}', '(1,"")',
     '{"(,)",NULL}', '{{ab,c},{d,""}}', '{a.b,""}', '*.a{1,2}', '(1,2),(3,4)'),
    (NULL, NULL, 'empty', '{}', '{}', '(,)', '{}', '(,)', '{}', '{}', '{}', NULL, NULL);

CREATE TYPE tally;
CREATE FUNCTION tally_in(cstring) RETURNS tally LANGUAGE internal IMMUTABLE STRICT AS 'int4in';
CREATE FUNCTION tally_out(tally) RETURNS cstring LANGUAGE internal IMMUTABLE STRICT AS 'int4out';
CREATE TYPE tally (input = tally_in, output = tally_out, like = int4, delimiter = ';');
CREATE TABLE counted (one tally, many tally[]);
INSERT INTO counted VALUES ('7', '{1;2}');

CREATE TABLE plain_user_types (e size, h hstore, c citext, l ltree, u cube, d short);
INSERT INTO plain_user_types VALUES ('', '', '', '', '(1)', ''), ('NULL', 'a=>b', 'Ä', 'a.b', '(-0, NaN)', 'x');
