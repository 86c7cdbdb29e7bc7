#include "agent-target/managed/order.h"

#include "agent-target/sql.h"
#include "common/base/log.h"

/*
 * A node is a table, or a junction that saves an edge for every pair of two sets of tables: those before a load
 * object, those that are loaded into a partition tree, or those that the tree's keys refer to.
 */
struct OrderNode {
    Table *table;
    GPtrArray *before, *dependents; /* Of OrderNode. */
    GPtrArray *tables;              /* For a load object's junction: those of `before`. */
    bool by_key;                    /* It is where a tree's keys meet, so a cycle may be broken here. */
    bool placed;
    unsigned level, lateness;
    size_t waiting;    /* For how many of `before`. */
    size_t next;       /* The first of `before` that may be unplaced. */
    size_t trail_spot; /* Its place, plus one, on the trail that looks for a cycle. */
};

struct Order {
    GPtrArray *nodes;
    GHashTable *by_object;
};

static void node_free(void *data)
{
    OrderNode *node = data;
    g_ptr_array_unref(node->before);
    g_ptr_array_unref(node->dependents);
    g_ptr_array_unref(node->tables);
    g_free(node);
}

void order_free(Order *order)
{
    g_ptr_array_unref(order->nodes);
    g_hash_table_unref(order->by_object);
    g_free(order);
}

static OrderNode *add_node(Order *order, Table *table)
{
    OrderNode *node = g_new(OrderNode, 1);
    *node = (OrderNode){table, g_ptr_array_new(), g_ptr_array_new(), g_ptr_array_new()};
    g_ptr_array_add(order->nodes, node);
    return node;
}

static void add_edge(OrderNode *node, OrderNode *before)
{
    g_ptr_array_add(node->before, before);
    g_ptr_array_add(before->dependents, node);
    node->waiting++;
}

static bool comes_before(const LoadObject *object, const Table *table)
{
    for (size_t i = 0; i < object->after->len; i++) {
        if (loads_pattern_covers(object->after->pdata[i], table->source))
            return true;
    }
    return false;
}

/* With `sales.*` after `sales.dim_*`, the dimensions wait for nothing. */
static void add_after(Run *run, Table *table)
{
    const LoadObject *object = table->load;
    if (!object || object->after->len == 0 || (!load_is_named(object) && comes_before(object, table)))
        return;
    OrderNode *junction = g_hash_table_lookup(run->order->by_object, object);
    if (!junction) {
        junction = add_node(run->order, NULL);
        g_hash_table_insert(run->order->by_object, (void *)object, junction);
        for (size_t i = 0; i < run->tables->len; i++) {
            Table *other = run->tables->pdata[i];
            if (!table_is_large_objects(other) && comes_before(object, other)) {
                add_edge(junction, other->node);
                g_ptr_array_add(junction->tables, other);
            }
        }
    }
    add_edge(table->node, junction);
}

static OrderNode *junction_of(Order *order, GHashTable *junctions, Oid tree)
{
    if (!g_hash_table_contains(junctions, GUINT_TO_POINTER(tree)))
        g_hash_table_insert(junctions, GUINT_TO_POINTER(tree), add_node(order, NULL));
    return g_hash_table_lookup(junctions, GUINT_TO_POINTER(tree));
}

static bool add_keys(Session *session, Run *run, OrderFilter *is_awaited, const void *data, GError **error)
{
    g_autoptr(GString) names = g_string_new("{}");
    bool any = false;
    for (size_t i = 0; i < run->tables->len; i++) {
        const Table *table = run->tables->pdata[i];
        sql_array_add(names, table->existed ? table->destination : NULL);
        any |= table->existed && is_awaited(data, table);
    }
    if (!any)
        return true;
    g_autoptr(GString) suspended = g_string_new("{}");
    g_autoptr(PGresult) dropped = run->id
        ? session_query(session, "SELECT unnest(Reads) AS name FROM longhaul.Suspended WHERE cardinality(Reads) = 2",
                        NO_PARAMS, error)
        : NULL;
    if (run->id && !dropped)
        return false;
    FOR_ROWS(row, dropped)
        sql_array_add(suspended, row_text(row, "name"));
    g_autoptr(PGresult) links = session_query(session, SQL_ORDER_KEYS, PARAMS(names->str, suspended->str), error);
    g_autoptr(GHashTable) entries = g_hash_table_new(NULL, NULL), exits = g_hash_table_new(NULL, NULL);
    FOR_ROWS(row, links) {
        OrderNode *entry = junction_of(run->order, entries, row_oid(row, "tree"));
        entry->by_key = true;
        if (row_text(row, "parent")) {
            add_edge(entry, junction_of(run->order, exits, row_oid(row, "parent")));
            continue;
        }
        Table *table = run->tables->pdata[row_number(row, "place") - 1];
        add_edge(table->node, entry);
        if (is_awaited(data, table))
            add_edge(junction_of(run->order, exits, row_oid(row, "tree")), table->node);
    }
    return links != NULL;
}

static void place(OrderNode *node, GQueue *ready)
{
    Table *table = node->table;
    node->placed = true;
    if (table) {
        table->level = node->level++;
        table->lateness = node->lateness =
            MAX(node->lateness, (unsigned)(table->source->calls_functions + table->source->generates_with_functions));
    }
    for (size_t i = 0; i < node->dependents->len; i++) {
        OrderNode *dependent = node->dependents->pdata[i];
        dependent->level = MAX(dependent->level, node->level);
        dependent->lateness = MAX(dependent->lateness, node->lateness);
        if (--dependent->waiting == 0)
            g_queue_push_tail(ready, dependent);
    }
}

static bool refuse_cycle(const GPtrArray *trail, size_t first, GError **error)
{
    g_autoptr(GString) names = g_string_new(NULL);
    const char *start = NULL;
    for (size_t i = first; i < trail->len; i++) {
        const Table *table = ((const OrderNode *)trail->pdata[i])->table;
        if (table)
            g_string_append_printf(names, "%s after ", table->label);
        start = start || !table ? start : table->label;
    }
    error_set(error, ERROR_REFUSED, "\"after\" forms a cycle: %s%s", names->str, start);
    return error_set_hint(error, "Take one of these out of its \"after\".");
}

/* Follows what an unplaced node waits for until that comes round, and drops a foreign key's edge of that cycle. */
static bool break_cycle(OrderNode *node, GQueue *ready, GError **error)
{
    g_autoptr(GPtrArray) trail = g_ptr_array_new();
    for (; !node->trail_spot; node = node->before->pdata[node->next]) {
        g_ptr_array_add(trail, node);
        node->trail_spot = trail->len;
        while (((const OrderNode *)node->before->pdata[node->next])->placed)
            node->next++;
    }
    size_t first = node->trail_spot - 1;
    OrderNode *weak = NULL;
    for (size_t i = 0; i < trail->len; i++) {
        OrderNode *visited = trail->pdata[i];
        visited->trail_spot = 0;
        weak = i >= first && visited->by_key ? visited : weak;
    }
    if (!weak)
        return refuse_cycle(trail, first, error);
    OrderNode *dropped = g_ptr_array_remove_index(weak->before, (guint)weak->next);
    g_ptr_array_remove(dropped->dependents, weak);
    if (--weak->waiting == 0)
        g_queue_push_tail(ready, weak);
    return true;
}

static bool place_all(const Order *order, GError **error)
{
    g_autoptr(GQueue) ready = g_queue_new();
    for (size_t i = 0; i < order->nodes->len; i++) {
        if (((const OrderNode *)order->nodes->pdata[i])->waiting == 0)
            g_queue_push_tail(ready, order->nodes->pdata[i]);
    }
    for (size_t i = 0; i < order->nodes->len;) {
        if (ready->length > 0)
            place(g_queue_pop_head(ready), ready);
        else if (((const OrderNode *)order->nodes->pdata[i])->placed)
            i++;
        else if (!break_cycle(order->nodes->pdata[i], ready, error))
            return false;
    }
    return true;
}

bool order_make(Session *session, Run *run, OrderFilter *is_awaited, const void *data, GError **error)
{
    g_clear_pointer(&run->order, order_free);
    run->order = g_new(Order, 1);
    *run->order = (Order){g_ptr_array_new_with_free_func(node_free), g_hash_table_new(NULL, NULL)};
    for (size_t i = 0; i < run->tables->len; i++)
        ((Table *)run->tables->pdata[i])->node = add_node(run->order, run->tables->pdata[i]);
    for (size_t i = 0; i < run->tables->len; i++)
        add_after(run, run->tables->pdata[i]);
    return (!session || add_keys(session, run, is_awaited, data, error)) && place_all(run->order, error);
}

static bool covers_any(const Pattern *pattern, const Run *run)
{
    for (size_t i = 0; i < run->tables->len; i++) {
        if (loads_pattern_covers(pattern, ((const Table *)run->tables->pdata[i])->source))
            return true;
    }
    return false;
}

void order_warn_of_idle(const Run *run, const Loads *loads)
{
    for (size_t i = 0; i < loads->objects->len; i++) {
        const LoadObject *object = loads->objects->pdata[i];
        for (size_t j = 0; j < object->after->len; j++) {
            if (!covers_any(object->after->pdata[j], run))
                log_warning("%s is to come after %s, which %s does not load", object->table,
                            json_string_value(json_array_get(load_list(object, "after"), j)), loads->name);
        }
    }
}

const GPtrArray *order_after(const Table *table)
{
    const OrderNode *first = table->node->before->len ? table->node->before->pdata[0] : NULL;
    return first && !first->by_key ? first->tables : NULL;
}

void order_visit_prerequisites(const Table *table, OrderVisitor *visit, void *data)
{
    const GPtrArray *after = order_after(table), *junctions = table->node->before;
    for (size_t i = 0; after && i < after->len; i++)
        visit(data, table, after->pdata[i], false);
    if (junctions->len == (after ? 1 : 0))
        return;
    const OrderNode *entry = junctions->pdata[junctions->len - 1];
    for (size_t i = 0; i < entry->before->len; i++) {
        const OrderNode *tree = entry->before->pdata[i];
        for (size_t j = 0; j < tree->before->len; j++)
            visit(data, table, ((const OrderNode *)tree->before->pdata[j])->table, true);
    }
}

void order_find_dependents(const Table *table, bool (*passes_on)(const Table *), GPtrArray *found)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GQueue) open = g_queue_new();
    for (OrderNode *node = table->node; node; node = g_queue_pop_head(open)) {
        for (size_t i = 0; i < node->dependents->len; i++) {
            OrderNode *dependent = node->dependents->pdata[i];
            if (!g_hash_table_add(seen, dependent) || (dependent->table && !passes_on(dependent->table)))
                continue;
            if (dependent->table)
                g_ptr_array_add(found, dependent->table);
            g_queue_push_tail(open, dependent);
        }
    }
}
