#include "agent-source/schema/requirements.h"

#include "agent-source/schema/token.h"

struct Requirements {
    WireSchemaResponse *response;
    GHashTable *indexes;
};

/* A name follows `phrase`, anywhere in a statement that begins with `statement`. */
static const struct {
    const char *statement, *phrase;
    RequirementKind kind;
} PLACES[] = {
    {"ALTER", "OWNER TO", REQUIREMENT_KIND(OWNER)},
    {"ALTER DEFAULT PRIVILEGES", "FOR ROLE", REQUIREMENT_KIND(OWNER)},
    {"ALTER DEFAULT PRIVILEGES", "TO", REQUIREMENT_KIND(ROLE)},
    {"ALTER DEFAULT PRIVILEGES", "FROM", REQUIREMENT_KIND(ROLE)},
    {"GRANT", "TO", REQUIREMENT_KIND(ROLE)},
    {"REVOKE", "FROM", REQUIREMENT_KIND(ROLE)},
    {"SET SESSION", "AUTHORIZATION", REQUIREMENT_KIND(ROLE)},
    {"CREATE POLICY", "TO", REQUIREMENT_KIND(ROLE)},
    {"CREATE USER MAPPING", "FOR", REQUIREMENT_KIND(ROLE)},
    {"CREATE EXTENSION", "IF NOT EXISTS", REQUIREMENT_KIND(EXTENSION)},
    {"SET LOCAL", "default_tablespace =", REQUIREMENT_KIND(TABLESPACE)},
    {"CREATE", "COLLATE pg_catalog .", REQUIREMENT_KIND(COLLATION)},
};

Requirements *requirements_new(WireSchemaResponse *response)
{
    Requirements *requirements = g_new(Requirements, 1);
    *requirements = (Requirements){response, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    return requirements;
}

void requirements_free(Requirements *requirements)
{
    g_hash_table_unref(requirements->indexes);
    g_free(requirements);
}

uint32_t requirements_add(Requirements *requirements, RequirementKind kind, const char *name)
{
    g_autofree char *key = g_strdup_printf("%d %s", (int)kind, name);
    void *index;
    if (g_hash_table_lookup_extended(requirements->indexes, key, NULL, &index))
        return GPOINTER_TO_UINT(index);
    WireRequirement *requirement = wire_requirement_new();
    requirement->kind = kind;
    requirement->name = g_strdup(name);
    guint added = (guint)WIRE_ADD(requirements->response, requirements, requirement);
    g_hash_table_insert(requirements->indexes, g_steal_pointer(&key), GUINT_TO_POINTER(added));
    return added;
}

/* Only a policy has a list of names. PUBLIC is no role, and pg_dump writes it in either case. */
static void add_names(Requirements *requirements, WireStep *step, RequirementKind kind, Token token)
{
    do {
        bool is_name = token.kind == TOKEN_NAME || (token.kind == TOKEN_WORD && !g_ascii_isupper(*token.start));
        g_autofree char *name = token_name(token);
        if (is_name && !(kind == REQUIREMENT_KIND(ROLE) && g_str_equal(name, "public"))) {
            uint32_t index = requirements_add(requirements, kind, name);
            WIRE_ADD(step, requirements, index);
        }
        token = token_after(token);
    } while (kind == REQUIREMENT_KIND(ROLE) && token_skip(&token, ","));
}

/* Returns the token after the statement. */
static Token scan_statement(Requirements *requirements, WireStep *step, Token first)
{
    bool applies[G_N_ELEMENTS(PLACES)];
    for (size_t i = 0; i < G_N_ELEMENTS(PLACES); i++) {
        Token start = first;
        applies[i] = token_skip(&start, PLACES[i].statement);
    }
    Token token = first;
    for (; token.kind != TOKEN_END && !token_is(token, ";"); token = token_after(token)) {
        for (size_t i = 0; i < G_N_ELEMENTS(PLACES); i++) {
            Token name = token;
            if (applies[i] && token_skip(&name, PLACES[i].phrase))
                add_names(requirements, step, PLACES[i].kind, name);
        }
    }
    return token_after(token);
}

void requirements_scan(Requirements *requirements, WireStep *step)
{
    for (Token token = token_at(step->sql); token.kind != TOKEN_END;)
        token = token.kind == TOKEN_COMMENT ? token_after(token) : scan_statement(requirements, step, token);
}
