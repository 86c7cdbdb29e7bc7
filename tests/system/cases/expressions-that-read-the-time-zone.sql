-- A check and a materialized view whose results depend on the database's time zone.
ALTER DATABASE :"DBNAME" SET TimeZone = 'Asia/Tokyo';
SET TimeZone = 'Asia/Tokyo';
CREATE TABLE visit (at timestamptz CHECK (extract(hour FROM at) BETWEEN 8 AND 18));
INSERT INTO visit VALUES ('2020-01-02 08:30+09');
CREATE MATERIALIZED VIEW visit_day AS SELECT at::date FROM visit;
