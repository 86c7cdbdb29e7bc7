#include <criterion/criterion.h>

#include "common/pg/pattern.h"
#include "common/pg/text.h"
#include "tests/unit/source/sample.h"

enum {
    ROUNDS = 500
};

/* Made of what ends a literal, a name, a pattern or a statement. */
static char *awkward_text(GRand *random)
{
    static const char *const PARTS[] = {"'", "\"", "\\", "$$", "--", "/*", ";", ")", ".", "*", "[", "\n", "A", "é"};
    GString *text = g_string_new(NULL);
    for (int count = g_rand_int_range(random, 1, 8); count; count--)
        g_string_append(text, PARTS[g_rand_int(random) % G_N_ELEMENTS(PARTS)]);
    return g_string_free(text, false);
}

Test(read_query, carries_any_key_values_as_literals_and_unchanged)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < ROUNDS; round++) {
        const WireTable *table = sample_catalog()->description->tables[round % 2 ? SAMPLE_KEYED : SAMPLE_AWKWARD];
        g_autoptr(WireRead) read = wire_read_new();
        WireRequestedRow *row = wire_requested_row_new();
        read->table = wire_name(table->name->schema, table->name->name);
        WIRE_ADD(read, request_table, row);
        while (row->n_key < table->n_key)
            WIRE_ADD(row, key, awkward_text(random));

        g_autoptr(ReadQuery) query = read_query_new(sample_catalog(), read, false, 0, NULL);
        cr_assert(query);
        cr_assert(sample_is_only_literals(read, query), "%s", query->sql->str);
        g_autoptr(GPtrArray) literals = g_ptr_array_new_with_free_func(g_free);
        g_free(sample_split_sql(query->sql->str, literals));
        for (size_t i = 0; i < row->n_key; i++)
            cr_assert_str_eq(literals->pdata[literals->len - row->n_key + i], row->key[i]);
    }
}

Test(read_query, continues_after_the_newest_rowid_of_a_cache_in_any_order)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    for (int round = 0; round < ROUNDS; round++) {
        g_autoptr(WireRead) read = wire_read_new();
        read->table = wire_name("s", "u");
        read->first_page = g_rand_int(random);
        Rowid newest = rowid_make(read->first_page, 0);
        for (int count = round % 5; count; count--) {
            Rowid rowid = rowid_make(g_rand_int(random), g_rand_int(random) % (UINT16_MAX + 1));
            WIRE_ADD(read, rowid_cache, wire_rowid(rowid));
            newest = MAX(newest, rowid);
        }

        g_autoptr(ReadQuery) query = read_query_new(sample_catalog(), read, false, 0, NULL);
        g_autofree char *condition = g_strdup_printf("ctid > '(%u,%u)'", rowid_page(newest), rowid_item(newest));
        cr_assert(query && query->shape.after == newest && strstr(query->sql->str, condition));
    }
}

Test(patterns, made_of_any_quoted_name_match_that_name_alone)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    for (int round = 0; round < ROUNDS; round++) {
        g_autofree char *schema = awkward_text(random), *name = awkward_text(random), *other = awkward_text(random);
        g_autofree char *text = sql_qualified(schema, name);
        g_autoptr(Pattern) pattern = pattern_new(text, NULL);
        cr_assert(pattern && pattern_matches(pattern, schema, name, false), "%s", text);
        cr_assert(pattern_matches(pattern, schema, other, true) == g_str_equal(name, other), "%s, %s", text, other);
        cr_assert(pattern_matches(pattern, other, name, true) == g_str_equal(schema, other), "%s, %s", text, other);
    }
}
