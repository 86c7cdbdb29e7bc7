-- Any DDL that fires the event trigger moves the sequence, even if it is rolled back.
CREATE SEQUENCE firings;
CREATE FUNCTION note() RETURNS event_trigger LANGUAGE plpgsql AS $$ BEGIN PERFORM nextval('public.firings'); END $$;
CREATE EVENT TRIGGER note ON ddl_command_start EXECUTE FUNCTION note();
