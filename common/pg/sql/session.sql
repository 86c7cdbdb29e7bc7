-- Pins every setting that a role or a database may have changed, and that could alter a value, hide a row or
-- end a long transaction.
SET statement_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET lock_timeout = '60s';
SET search_path = '';
SET row_security = off;
SET default_transaction_isolation = 'read committed';
SET client_min_messages = error;
SET standard_conforming_strings = on;
SET quote_all_identifiers = off;
SET transform_null_equals = off;
SET DateStyle = 'ISO, MDY';
SET IntervalStyle = postgres;
SET TimeZone = 'GMT';
SET extra_float_digits = 3;
SET bytea_output = hex;
SET array_nulls = on;
SET lc_monetary = 'C';
SET xmloption = content;
SET jit = off;
-- The server must notice a client that died, or its locks would have to be cleared by hand.
SET tcp_keepalives_idle = 10;
SET tcp_keepalives_interval = 5;
SET tcp_keepalives_count = 3;
SELECT set_config(name, value, false)
FROM (VALUES ('idle_session_timeout', '0'),
             ('transaction_timeout', '0'),
             ('client_connection_check_interval', '250'),
             -- SQL_ASCII has no known characters, so its bytes pass as they are.
             ('client_encoding', CASE getdatabaseencoding() WHEN 'SQL_ASCII' THEN 'SQL_ASCII' ELSE 'UTF8' END)
     ) AS setting (name, value)
WHERE current_setting(name, true) IS NOT NULL;
