#include "agent-source/schema/token.h"

#include <glib.h>
#include <string.h>

static bool is_word_byte(char byte)
{
    return g_ascii_isalnum(byte) || byte == '_' || (unsigned char)byte >= 0x80;
}

static const char *skip_quoted(const char *at, bool backslashes)
{
    char quote = *at++;
    for (; *at; at++) {
        if (*at == quote && at[1] != quote)
            return at + 1;
        if ((*at == quote || (backslashes && *at == '\\')) && at[1])
            at++;
    }
    return at;
}

/* A dollar sign that begins no string, as in $1, is passed alone. */
static const char *skip_dollar_quoted(const char *start)
{
    const char *at = start + 1;
    while (is_word_byte(*at) && !g_ascii_isdigit(start[1]))
        at++;
    if (*at != '$')
        return start + 1;
    size_t tag_length = (size_t)(++at - start);
    while (*at && !(*at == '$' && strncmp(at, start, tag_length) == 0))
        at++;
    return *at ? at + tag_length : at;
}

Token token_at(const char *text)
{
    while (g_ascii_isspace(*text))
        text++;
    if (!*text)
        return (Token){TOKEN_END, text, text};
    if (*text == '\\' || (text[0] == '-' && text[1] == '-'))
        return (Token){TOKEN_COMMENT, text, strchrnul(text, '\n')};
    if (*text == '"')
        return (Token){TOKEN_NAME, text, skip_quoted(text, false)};
    if (*text == '\'')
        return (Token){TOKEN_OTHER, text, skip_quoted(text, false)};
    if (text[0] == 'E' && text[1] == '\'')
        return (Token){TOKEN_OTHER, text, skip_quoted(text + 1, true)};
    if (*text == '$')
        return (Token){TOKEN_OTHER, text, skip_dollar_quoted(text)};
    if (!is_word_byte(*text))
        return (Token){TOKEN_OTHER, text, text + 1};
    const char *end = text;
    while (is_word_byte(*end) || *end == '$')
        end++;
    return (Token){TOKEN_WORD, text, end};
}

static bool same_text(Token token, const char *text, size_t length)
{
    return (size_t)(token.end - token.start) == length && memcmp(token.start, text, length) == 0;
}

bool token_is(Token token, const char *text)
{
    return same_text(token, text, strlen(text));
}

bool token_skip(Token *token, const char *phrase)
{
    Token at = *token;
    for (Token word = token_at(phrase); word.kind != TOKEN_END; word = token_after(word), at = token_after(at)) {
        if (!same_text(at, word.start, (size_t)(word.end - word.start)))
            return false;
    }
    *token = at;
    return true;
}

char *token_name(Token token)
{
    if (token.kind != TOKEN_NAME || token.end - token.start < 2)
        return g_strndup(token.start, (size_t)(token.end - token.start));
    GString *name = g_string_new_len(token.start + 1, token.end - token.start - 2);
    g_string_replace(name, "\"\"", "\"", 0);
    return g_string_free(name, false);
}
