#include "agent-source/schema/token.h"

#include <criterion/criterion.h>
#include <glib.h>

/* `expected` has a | after each token. */
static void assert_tokens(const char *sql, const char *expected)
{
    g_autofree char *guarded = g_strdup(sql); /* On the heap, a read past its end is caught. */
    g_autoptr(GString) seen = g_string_new(NULL);
    for (Token token = token_at(guarded); token.kind != TOKEN_END; token = token_after(token))
        g_string_append_printf(seen, "%.*s|", (int)(token.end - token.start), token.start);
    cr_assert_str_eq(seen->str, expected);
}

Test(token, cuts_words_names_and_punctuation)
{
    assert_tokens(" ALTER TABLE café.\"a \"\" b\"(x_1);\n", "ALTER|TABLE|café|.|\"a \"\" b\"|(|x_1|)|;|");
}

Test(token, lets_a_backslash_escape_only_in_an_e_string)
{
    assert_tokens("'a\\' 'b''c' E'd\\'e' E'\\\\' x", "'a\\'|'b''c'|E'd\\'e'|E'\\\\'|x|");
}

Test(token, ends_a_dollar_quoted_string_at_its_own_tag)
{
    assert_tokens("$_$ $$ ' -- $_x$ $_$ $$$$ x", "$_$ $$ ' -- $_x$ $_$|$$$$|x|");
}

Test(token, sees_no_string_in_parameters_or_names_with_dollar_signs)
{
    assert_tokens("$1+$2 a$b$ c", "$|1|+|$|2|a$b$|c|");
}

Test(token, takes_comments_and_psql_commands_to_the_end_of_the_line)
{
    assert_tokens("a -- it's\n\\restrict k\"\n'--' - b", "a|-- it's|\\restrict k\"|'--'|-|b|");
}

Test(token, stops_at_the_end_of_what_is_never_closed)
{
    const char *const texts[] = {"'a", "'a''", "\"", "E'a\\", "$a$ b $a", "$", "--"};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        g_autofree char *whole = g_strconcat(texts[i], "|", NULL);
        assert_tokens(texts[i], whole);
    }
}

Test(token, skips_a_phrase_only_if_all_of_it_is_there)
{
    Token token = token_at("OWNER\n  TO \"Ada \"\"A\"\"\"");
    cr_assert_not(token_skip(&token, "OWNER T"));
    cr_assert_not(token_skip(&token, "owner to"));
    cr_assert(token_skip(&token, "OWNER TO"));
    g_autofree char *name = token_name(token);
    cr_assert_str_eq(name, "Ada \"A\"");
}
