#include "agent-source/schema/archive.h"

#include <criterion/criterion.h>

#define HEADING(id, catalog, needs, name, type)                                                                        \
    "\n--\n-- TOC entry " #id " (class " #catalog " OID 1638" #id ")\n" needs "-- Name: " name "; Type: " type         \
    "; Schema: public; Owner: ada\n--\n\n"
#define NEEDS(ids) "-- Dependencies: " ids "\n"
#define PREAMBLE "--\n-- PostgreSQL database dump\n--\n\n\\restrict key\n\nSET statement_timeout = 0;\n"
#define IMITATION HEADING(9, 1259, NEEDS("1"), "fake", "TABLE") "SET default_tablespace = fake;\n\\connect other\n"

static Archive *parse(const char *before_rows, const char *after_rows)
{
    return archive_parse(&(Dump){(char *)before_rows, (char *)after_rows});
}

static Entry *entry_at(const Archive *archive, guint index)
{
    cr_assert_lt(index, archive->entries->len);
    return archive->entries->pdata[index];
}

Test(archive, reads_each_entry_with_its_title_sql_and_needs)
{
    g_autoptr(Archive) archive =
        parse(PREAMBLE HEADING(1, 1259, "", "t", "TABLE") "CREATE TABLE t ();\n\nALTER TABLE t OWNER TO ada;\n",
              PREAMBLE HEADING(2, 2606, NEEDS("77 1 2"), "t k", "FK CONSTRAINT") "ALTER TABLE t;\n\\unrestrict key\n");
    Entry *table = entry_at(archive, 0), *key = entry_at(archive, 1);

    cr_assert_eq(archive->entries->len, 2);
    cr_assert_str_eq(table->sql->str, "CREATE TABLE t ();\n\nALTER TABLE t OWNER TO ada;");
    cr_assert_str_eq(key->sql->str, "ALTER TABLE t;");
    cr_assert_str_eq(key->title, "FK CONSTRAINT t k in schema public");
    cr_assert(table->before_rows && !key->before_rows);
    cr_assert(key->needs->len == 1 && key->needs->pdata[0] == table);
    cr_assert_eq(archive_find(archive, 1259, 16381), table);
    cr_assert_null(archive_find(archive, 2606, 16381));
}

Test(archive, is_not_misled_by_headings_in_comments_bodies_and_names)
{
    const char *const statements[] = {
        "COMMENT ON TABLE t IS 'it''s \\" IMITATION "\\';",
        "CREATE FUNCTION f() RETURNS int AS $_$ ' $$" IMITATION "$_$;",
        "CREATE TABLE \"'" IMITATION "\" ();",
        "CREATE VIEW v AS SELECT E'\\'" IMITATION "';",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(statements); i++) {
        g_autofree char *script = g_strconcat(HEADING(1, 1255, "", "real", "FUNCTION"), statements[i],
                                              HEADING(2, 1259, "", "t", "TABLE") "CREATE TABLE t ();", NULL);
        g_autoptr(Archive) archive = parse(script, "");
        cr_assert_eq(archive->entries->len, 2, "%s", statements[i]);
        cr_assert_str_eq(entry_at(archive, 0)->sql->str, statements[i]);
        cr_assert_null(entry_at(archive, 1)->tablespace);
    }
}

Test(archive, gives_each_entry_the_storage_settings_in_force)
{
    g_autofree char *script = g_strconcat(
        "\nSET default_tablespace = \"Cold\";\n\nSET default_table_access_method = columnar;\n",
        HEADING(1, 1259, "", "a", "TABLE") "CREATE TABLE a ();\n\nSET default_table_access_method = heap;\n",
        HEADING(2, 1259, "", "b", "TABLE") "CREATE TABLE b ();\n", NULL);
    g_autoptr(Archive) archive = parse(script, HEADING(3, 1259, "", "i", "INDEX") "CREATE INDEX i ON a (x);");

    cr_assert_str_eq(entry_at(archive, 0)->sql->str, "CREATE TABLE a ();");
    cr_assert_str_eq(entry_at(archive, 0)->access_method, "columnar");
    cr_assert_str_eq(entry_at(archive, 1)->tablespace, "\"Cold\"");
    cr_assert_null(entry_at(archive, 1)->access_method);
    cr_assert_null(entry_at(archive, 2)->tablespace);
}

Test(archive, leaves_a_functions_own_setting_in_its_definition)
{
#define FUNCTION "CREATE FUNCTION f() RETURNS int\n    SET default_tablespace = x\n    AS $$ $$;"
    g_autoptr(Archive) archive = parse(HEADING(1, 1255, "", "f()", "FUNCTION") FUNCTION, "");
    cr_assert_str_eq(entry_at(archive, 0)->sql->str, FUNCTION);
}
