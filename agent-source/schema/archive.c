#include "agent-source/schema/archive.h"

#include <string.h>

#include "agent-source/schema/token.h"

typedef struct {
    Archive *archive;
    GHashTable *by_dump_id;
    GRegex *heading, *naming;
    bool before_rows;
    Entry *entry;
    const char *sql_start, *sql_end;
    /* pg_restore sets these between entries, and only when they change. */
    char *tablespace, *access_method;
} Parser;

static void entry_free(void *data)
{
    Entry *entry = data;
    g_ptr_array_unref(entry->needs);
    g_string_free(entry->sql, true);
    g_free(entry->title);
    g_free(entry->tablespace);
    g_free(entry->access_method);
    g_free(entry->type);
    g_free(entry->identity);
    g_free(entry);
}

static void finish_entry(Parser *parser)
{
    if (parser->entry && parser->sql_start)
        g_string_append_len(parser->entry->sql, parser->sql_start, parser->sql_end - parser->sql_start);
    parser->entry = NULL;
    parser->sql_start = NULL;
}

static Oid captured_number(const GMatchInfo *match, int group)
{
    g_autofree char *digits = g_match_info_fetch(match, group);
    return (Oid)g_ascii_strtoull(digits, NULL, 10);
}

static void begin_entry(Parser *parser, const GMatchInfo *heading)
{
    finish_entry(parser);
    Entry *entry = parser->entry = g_new(Entry, 1);
    *entry = (Entry){
        .catalog = captured_number(heading, 2),
        .object = captured_number(heading, 3),
        .before_rows = parser->before_rows,
        .needs = g_ptr_array_new(),
        .sql = g_string_new(NULL),
        .tablespace = g_strdup(parser->tablespace),
        .access_method = g_strdup(parser->access_method),
    };
    g_ptr_array_add(parser->archive->entries, entry);
    g_hash_table_insert(parser->by_dump_id, GUINT_TO_POINTER(captured_number(heading, 1)), entry);
    if (entry->catalog)
        g_hash_table_insert(parser->archive->by_object, object_key(entry->catalog, entry->object), entry);
}

/* An entry comes after all that it depends on, so one that is not known yet was not dumped. */
static void add_needs(Parser *parser, char *dump_ids)
{
    for (Oid id; (id = (Oid)g_ascii_strtoull(dump_ids, &dump_ids, 10)) != 0;) {
        Entry *need = g_hash_table_lookup(parser->by_dump_id, GUINT_TO_POINTER(id));
        if (need && need != parser->entry)
            g_ptr_array_add(parser->entry->needs, need);
    }
}

static char *make_title(const GMatchInfo *naming)
{
    g_autofree char *schema = g_match_info_fetch(naming, 3);
    return g_match_info_expand_references(naming, g_str_equal(schema, "-") ? "\\2 \\1" : "\\2 \\1 in schema \\3", NULL);
}

static void read_comment(Parser *parser, Token comment)
{
    static const char DEPENDENCIES[] = "-- Dependencies:";
    g_autofree char *line = g_strndup(comment.start, (size_t)(comment.end - comment.start));
    g_autoptr(GMatchInfo) heading = NULL;
    g_autoptr(GMatchInfo) naming = NULL;
    if (g_regex_match(parser->heading, line, 0, &heading))
        begin_entry(parser, heading);
    else if (parser->entry && g_str_has_prefix(line, DEPENDENCIES))
        add_needs(parser, line + strlen(DEPENDENCIES));
    else if (parser->entry && !parser->entry->title && g_regex_match(parser->naming, line, 0, &naming))
        parser->entry->title = make_title(naming);
}

static bool read_setting(Token *token, const char *statement, const char *usual, char **value)
{
    if (!token_skip(token, statement))
        return false;
    g_free(*value);
    *value = token_is(*token, usual) ? NULL : g_strndup(token->start, (size_t)(token->end - token->start));
    *token = token_after(*token);
    return true;
}

static void parse_script(Parser *parser, const char *script)
{
    for (Token token = token_at(script); token.kind != TOKEN_END; token = token_after(token)) {
        if (token.kind == TOKEN_COMMENT) {
            read_comment(parser, token);
            continue;
        }
        bool begins_line = token.start > script && token.start[-1] == '\n';
        if (begins_line
            && (read_setting(&token, "SET default_tablespace =", "''", &parser->tablespace)
                || read_setting(&token, "SET default_table_access_method =", "heap", &parser->access_method)))
            continue;
        if (!parser->sql_start)
            parser->sql_start = token.start;
        parser->sql_end = token.end;
    }
    finish_entry(parser);
    g_clear_pointer(&parser->tablespace, g_free);
    g_clear_pointer(&parser->access_method, g_free);
}

Archive *archive_parse(const Dump *dump)
{
    Archive *archive = g_new(Archive, 1);
    archive->entries = g_ptr_array_new_with_free_func(entry_free);
    archive->by_object = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) by_dump_id = g_hash_table_new(NULL, NULL);
    g_autoptr(GRegex) heading =
        g_regex_new("^-- TOC entry (\\d+) \\(class (\\d+) OID (\\d+)\\)$", G_REGEX_RAW, 0, NULL);
    g_autoptr(GRegex) naming =
        g_regex_new("^-- Name: (.*); Type: ([A-Z ]+); Schema: (.*); Owner: ", G_REGEX_RAW, 0, NULL);

    Parser parser = {archive, by_dump_id, heading, naming, .before_rows = true};
    parse_script(&parser, dump->before_rows);
    parser.before_rows = false;
    parse_script(&parser, dump->after_rows);
    return archive;
}

void archive_free(Archive *archive)
{
    g_ptr_array_unref(archive->entries);
    g_hash_table_unref(archive->by_object);
    g_free(archive);
}

Entry *archive_find(const Archive *archive, Oid catalog, Oid object)
{
    return g_hash_table_lookup(archive->by_object, object_key(catalog, object));
}
