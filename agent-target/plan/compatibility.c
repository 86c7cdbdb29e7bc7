#include "agent-target/plan/compatibility.h"

#include "common/base/log.h"
#include "common/pg/columns.h"
#include "common/pg/instance.h"

static const char *encoding_of(const Session *session)
{
    return PQparameterStatus(session_connection(session), "server_encoding");
}

static bool takes_all_text(const char *source, const char *target)
{
    return g_str_equal(source, target) || g_str_equal(target, "SQL_ASCII")
        || (g_str_equal(target, "UTF8") && !g_str_equal(source, "SQL_ASCII"));
}

/* en_US.UTF-8 and en_US.utf8 are one locale, and the encoding is another matter. */
static bool is_same_collation(const char *source, const char *target)
{
    size_t length = strcspn(source, ".");
    return length == strcspn(target, ".") && strncmp(source, target, length) == 0;
}

bool compatibility_check_servers(Session *session, const WireCatalog *catalog, GError **error)
{
    g_autofree char *collation = columns_default_collation(session, error);
    bool feeds_source = false;
    if (!collation || !instance_feeds(session, catalog->instance, &feeds_source, error))
        return false;
    if (feeds_source) {
        error_set(error, ERROR_REFUSED, "--db names the source database itself, or its primary");
        return error_set_hint(error, "Give --db the database that is to receive the copy.");
    }
    for (size_t i = 0; i < catalog->n_warnings; i++)
        log_warning("at the source: %s. %s", catalog->warnings[i]->message, catalog->warnings[i]->hint);
    if (!takes_all_text(catalog->encoding, encoding_of(session)))
        log_warning("the source's encoding is %s, so rows that are no valid %s will go to ReplQueue. To take them all, "
                    "create the target database with ENCODING '%s' TEMPLATE template0.",
                    catalog->encoding, encoding_of(session), catalog->encoding);
    if (!is_same_collation(catalog->collation, collation))
        log_warning(
            "text sorts by the collation %s at the source, and by %s here. To keep its order, create the target "
            "database with the source's locale and TEMPLATE template0.",
            catalog->collation, collation);

    uint32_t source = catalog->server_version / 10000;
    uint32_t target = (uint32_t)PQserverVersion(session_connection(session)) / 10000;
    if (target >= source)
        return true;
    error_set(error, ERROR_REFUSED, "the target runs PostgreSQL %u, which is older than the source's %u", target,
              source);
    return error_set_hint(error, "Copy into a server of version %u or later.", source);
}

bool compatibility_check_schema(Session *session, const WireCatalog *catalog, const WireSchemaResponse *schema,
                                GError **error)
{
    bool takes_all = takes_all_text(catalog->encoding, encoding_of(session));
    for (size_t i = 0; !takes_all && i < schema->n_steps; i++) {
        const WireStep *step = schema->steps[i];
        g_autoptr(GError) failure = NULL;
        if (g_str_is_ascii(step->sql) || session_execute(session, "SELECT length($1)", PARAMS(step->sql), &failure))
            continue;
        if (!error_has_sqlstate(failure, "22"))
            return error_pass(error, &failure);
        error_set(error, ERROR_REFUSED, "the definition of %s cannot be stored in %s", step->title,
                  encoding_of(session));
        error_set_detail(error, "%s", failure->message);
        return error_set_hint(
            error, "Change it at the source, or create the target database with ENCODING '%s' TEMPLATE template0.",
            catalog->encoding);
    }
    return true;
}
