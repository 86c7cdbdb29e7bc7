#include "agent-target/load/linking.h"

#include "agent-target/compare/difference.h"
#include "agent-target/managed/order.h"
#include "agent-target/sql.h"

enum {
    /* Each takes a few locks and two subtransactions, and beyond 64 of those every reader at the target slows down. */
    SEPARABLE_TABLES_PER_BUNDLE = 25,
    SEPARABLE_TABLE_BYTES = 1 << 20,
};

static void *find_leader(GHashTable *leaders, void *member)
{
    for (void *next; (next = g_hash_table_lookup(leaders, member)); member = next) {
        void *further = g_hash_table_lookup(leaders, next);
        if (further)
            g_hash_table_insert(leaders, member, further);
    }
    return member;
}

/* Arrays of the differences whose tables are linked, directly or through others. */
static GPtrArray *group_linked(Session *session, const GPtrArray *differences, GError **error)
{
    g_autofree char *destinations = differences_list_destinations(differences);
    g_autoptr(PGresult) links = session_query(session, SQL_LINKED_TABLES, PARAMS(destinations), error);
    if (!links)
        return NULL;
    g_autoptr(GHashTable) leaders = g_hash_table_new(NULL, NULL), by_leader = g_hash_table_new(NULL, NULL);
    GPtrArray *groups = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    FOR_ROWS(row, links) {
        void *leader = find_leader(leaders, GUINT_TO_POINTER(row_oid(row, "relation")));
        void *other = find_leader(leaders, GUINT_TO_POINTER(row_oid(row, "other")));
        if (other && other != leader)
            g_hash_table_insert(leaders, other, leader);
        if (other)
            continue;
        if (!g_hash_table_contains(by_leader, leader)) {
            g_ptr_array_add(groups, g_ptr_array_new());
            g_hash_table_insert(by_leader, leader, groups->pdata[groups->len - 1]);
        }
        g_ptr_array_add(g_hash_table_lookup(by_leader, leader), differences->pdata[row_number(row, "place") - 1]);
    }
    return groups;
}

static int compare_differences(const void *first, const void *second)
{
    return table_compare_order((*(Difference *const *)first)->group->pdata,
                               (*(Difference *const *)second)->group->pdata);
}

/* The other group with a table that `after` puts before one of these, and that has no place in the order yet. */
static GPtrArray *find_awaited(const GPtrArray *linked, GHashTable *groups_by_table)
{
    for (size_t i = 0; i < linked->len; i++) {
        const GPtrArray *after = order_after(difference_table(linked->pdata[i]));
        for (size_t j = 0; after && j < after->len; j++) {
            GPtrArray *other = g_hash_table_lookup(groups_by_table, after->pdata[j]);
            if (other && other != linked)
                return other;
        }
    }
    return NULL;
}

/* `linked` is the group that they now wait in, or NULL. */
static void note_members(GPtrArray *linked, const GPtrArray *differences, GHashTable *groups_by_table)
{
    for (size_t i = 0; i < differences->len; i++) {
        const GPtrArray *tables = ((const Difference *)differences->pdata[i])->group;
        for (size_t j = 0; j < tables->len; j++) {
            ((Table *)tables->pdata[j])->awaits_repair = true;
            g_hash_table_insert(groups_by_table, tables->pdata[j], linked);
        }
    }
}

static int compare_last_members(const void *first, const void *second)
{
    const GPtrArray *a = *(GPtrArray *const *)first, *b = *(GPtrArray *const *)second;
    return compare_differences(&a->pdata[a->len - 1], &b->pdata[b->len - 1]);
}

/* Groups whose tables come both before and after one another change together. */
static GPtrArray *order_linked(Session *session, const GPtrArray *differences, GError **error)
{
    g_autoptr(GPtrArray) groups = group_linked(session, differences, error);
    if (!groups)
        return NULL;
    g_autoptr(GHashTable) by_table = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < groups->len; i++) {
        g_ptr_array_sort(groups->pdata[i], compare_differences);
        note_members(groups->pdata[i], groups->pdata[i], by_table);
    }
    g_ptr_array_sort(groups, compare_last_members);
    GPtrArray *ordered = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    for (size_t i = 0; i < groups->len; i++) {
        GPtrArray *linked = groups->pdata[i], *later = find_awaited(linked, by_table);
        note_members(later, linked, by_table);
        if (later) {
            g_ptr_array_extend(later, linked, NULL, NULL);
            g_ptr_array_sort(later, compare_differences);
        } else {
            g_ptr_array_add(ordered, g_ptr_array_ref(linked));
        }
    }
    return ordered;
}

/*
 * A table that has something to suspend would keep its readers waiting for the others. One with open errors must
 * count them towards the run's cap until its own turn.
 */
static bool find_separable(Session *session, const GPtrArray *linked, bool *separable, GError **error)
{
    const Difference *difference = linked->pdata[0];
    *separable = linked->len == 1 && difference->group->len == 1 && difference->kind == DIFFERENCE_KNOWN
        && difference_size_bytes(difference) <= SEPARABLE_TABLE_BYTES && difference_table(difference)->errors == 0;
    if (!*separable)
        return true;
    g_autofree char *destination = differences_list_destinations(linked);
    g_autoptr(PGresult) any = session_query_often(session, SQL_MAY_HAVE_SUSPENDABLE, PARAMS(destination), error);
    *separable = PQntuples(any) == 0;
    return any != NULL;
}

static void bundle_clear(void *bundle)
{
    g_ptr_array_unref(((Bundle *)bundle)->differences);
}

GArray *linking_bundle(Session *session, const GPtrArray *differences, GError **error)
{
    g_autoptr(GPtrArray) groups = order_linked(session, differences, error);
    if (!groups)
        return NULL;
    g_autoptr(GArray) bundles = g_array_new(false, false, sizeof(Bundle));
    g_array_set_clear_func(bundles, bundle_clear);
    for (size_t i = 0; i < groups->len; i++) {
        bool separable;
        if (!find_separable(session, groups->pdata[i], &separable, error))
            return NULL;
        const Bundle *last = bundles->len ? &g_array_index(bundles, Bundle, bundles->len - 1) : NULL;
        if (separable && last && last->separable && last->differences->len < SEPARABLE_TABLES_PER_BUNDLE)
            g_ptr_array_extend(last->differences, groups->pdata[i], NULL, NULL);
        else
            g_array_append_vals(bundles, &(Bundle){g_ptr_array_ref(groups->pdata[i]), separable}, 1);
    }
    return g_steal_pointer(&bundles);
}
