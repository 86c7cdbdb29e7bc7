#include "agent-target/plan/privileges.h"

#include "agent-target/sql.h"
#include "common/base/log.h"

static bool is_privileged(const WireStep *step, const PGresult *extensions)
{
    if (!g_str_equal(step->object_type, "extension"))
        return step->privileged;
    FOR_ROWS(row, extensions) {
        if (g_strcmp0(step->object_identity, row_text(row, "name")) == 0)
            return true;
    }
    return false;
}

/* Sets each step's cause: itself if it is privileged, else a privileged one that it needs, else NULL. */
static void find_causes(const Run *run, const PGresult *extensions, const Step **causes)
{
    for (size_t i = 0; i < run->steps->len; i++) {
        const Step *step = run->steps->pdata[i];
        if (step->state != STEP_PENDING)
            continue;
        causes[i] = step->wire->part_of ? causes[step->wire->part_of - 1] : NULL;
        for (size_t j = 0; !causes[i] && j < step->wire->n_needs; j++)
            causes[i] = causes[step->wire->needs[j]];
        if (!causes[i] && is_privileged(step->wire, extensions))
            causes[i] = step;
    }
}

static bool check_tables(const Run *run, const Step *const *causes, GError **error)
{
    for (size_t i = 0; i < run->steps->len; i++) {
        const WireStep *step = ((const Step *)run->steps->pdata[i])->wire;
        const Table *table = step->table ? run_find_table(run, step->table->schema, step->table->name) : NULL;
        for (size_t j = 0; causes[i] && g_str_equal(step->object_type, "extension") && !table && j < run->tables->len;
             j++) {
            const Table *other = run->tables->pdata[j];
            if (other->kind == TABLE_KIND(EXTENSION_CONFIGURATION)
                && g_str_equal(other->source->extension, step->object_identity))
                table = other;
        }
        if (!causes[i] || !table || step->part_of)
            continue;
        error_set(error, ERROR_REFUSED, "table %s needs %s, which only a superuser can create", table->label,
                  causes[i]->wire->title);
        return error_set_hint(error, "Have that created at the target first, or leave the table out with --exclude.");
    }
    return true;
}

bool privileges_check(Session *session, Run *run, bool skip, GError **error)
{
    g_autoptr(PGresult) extensions = session_query(session, SQL_PRIVILEGED_EXTENSIONS, NO_PARAMS, error);
    if (!extensions || row_flag(first_row(extensions), "superuser"))
        return extensions != NULL;
    g_autofree const Step **causes = g_new0(const Step *, run->steps->len);
    find_causes(run, extensions, causes);
    if (skip && !check_tables(run, causes, error))
        return false;

    g_autoptr(GString) objects = g_string_new(NULL);
    for (size_t i = 0; i < run->steps->len; i++) {
        Step *step = run->steps->pdata[i];
        if (!causes[i])
            continue;
        if (causes[i] == step) {
            g_autofree char *title = log_printable(step->wire->title);
            g_string_append_printf(objects, "\n%s", title);
        }
        if (skip && causes[i] == step)
            log_warning("%s is skipped, since only a superuser can create it", step->wire->title);
        else if (skip && !(step->wire->part_of && causes[step->wire->part_of - 1]))
            log_warning("%s is skipped, since it needs %s", step->wire->title, causes[i]->wire->title);
        step->state = STEP_SKIPPED;
    }
    if (skip || objects->len == 0)
        return true;
    error_set(error, ERROR_REFUSED, "the source has objects that only a superuser can create, and role \"%s\" is none",
              PQuser(session_connection(session)));
    error_set_detail(error, "They are:%s", objects->str);
    return error_set_hint(error,
                          "Have them created at the target first, or add --skip-privileged to leave them behind.");
}
