/* Cuts pg_dump's SQL into tokens, so that nothing inside a string or a name is taken for more than that. */
#pragma once

#include <stdbool.h>

typedef enum {
    TOKEN_END,
    TOKEN_WORD,    /* A keyword, which pg_dump writes in capitals, or a bare name, which has none. */
    TOKEN_NAME,    /* In double quotes. */
    TOKEN_COMMENT, /* To the end of the line. psql's backslash commands count as such. */
    TOKEN_OTHER,   /* A string, or one character. */
} TokenKind;

typedef struct {
    TokenKind kind;
    const char *start, *end;
} Token;

/* The first token at or after `text`. */
Token token_at(const char *text);

static inline Token token_after(Token token)
{
    return token_at(token.end);
}

bool token_is(Token token, const char *text);

/* If the tokens from `*token` on are the words of `phrase`, moves past them. */
bool token_skip(Token *token, const char *phrase);

/* The name that a word or a quoted name stands for. */
char *token_name(Token token);
