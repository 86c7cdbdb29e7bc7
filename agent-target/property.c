/* The command property: shows and sets ReplProperties. */
#include <stdio.h>
#include <string.h>

#include "agent-target/ledger/properties.h"
#include "agent-target/ledger/store.h"
#include "agent-target/options.h"
#include "common/base/log.h"

static int compare_names(const void *a, const void *b)
{
    return strcmp(a, b);
}

/* With a name, prints the value alone, which for a table without a cap of its own is the general one. */
static bool show(Session *session, bool exists, const char *wanted, GError **error)
{
    g_autoptr(Properties) properties = properties_read(exists ? session : NULL, (char *[]){NULL}, error);
    g_autofree char *name = properties && wanted ? properties_check_name(wanted, error) : NULL;
    if (!properties || (wanted && !name))
        return false;
    if (name) {
        if (!g_hash_table_contains(properties->values, name))
            name[strcspn(name, ".")] = '\0';
        const char *value = g_hash_table_lookup(properties->values, name);
        printf("%s\n", value ? value : "");
        return true;
    }
    g_autoptr(GList) names = g_list_sort(g_hash_table_get_keys(properties->values), compare_names);
    for (const GList *item = names; item; item = item->next) {
        const char *value = g_hash_table_lookup(properties->values, item->data);
        g_autofree char *printable = log_printable(item->data);
        printf("%s=%s\n", printable, value ? value : "");
    }
    return true;
}

static bool set(Session *session, bool exists, char *setting, GError **error)
{
    const char *equals = strrchr(setting, '=');
    g_autofree char *typed = g_strndup(setting, (size_t)(equals - setting));
    g_autofree char *name = properties_check_name(typed, error);
    g_autoptr(Properties) checked =
        name ? properties_read(NULL, (char *[]){equals[1] ? setting : NULL, NULL}, error) : NULL;
    if (!checked)
        return false;
    return session_run(session, "BEGIN", error) && (exists || store_prepare(session, error))
        && session_execute(session, "DELETE FROM longhaul.ReplProperties WHERE PropertyName IN ($1, $2)",
                           PARAMS(name, typed), error)
        && (!equals[1]
            || session_execute(session, "INSERT INTO longhaul.ReplProperties VALUES ($1, $2)",
                               PARAMS(name, g_hash_table_lookup(checked->values, name)), error))
        && store_commit_durably(session, error);
}

ExitStatus property_command(const TargetOptions *options, GError **error)
{
    char *argument = options->arguments[0];
    bool exists;
    g_autoptr(Session) session = session_open(options->db, SESSION_WRITING, NULL, error);
    bool done = session && store_exists(session, &exists, error)
        && (argument && strchr(argument, '=') ? set(session, exists, argument, error)
                                              : show(session, exists, argument, error));
    return done ? EXIT_EQUAL : error_exit_status(*error);
}
