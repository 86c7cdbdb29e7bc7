#include "agent-target/link/set_origin_steps.h"

#include "common/pg/calls.h"
#include "common/pg/text.h"

typedef struct Node {
    const WireStep *step;
    const SetRelation *relation; /* That it creates, or is a part of. */
    struct Node *whole;
    GPtrArray *needs, *parts;
    bool needed; /* A chosen table is built on it. */
    bool impossible, kept;
    uint32_t number; /* In the result, plus one. */
} Node;

typedef struct {
    const SetRelations *relations;
    Node *nodes;
    size_t count;
    GHashTable *creators;  /* From a SetRelation to its Node. */
    GHashTable *functions; /* From a bare name to an array of them. */
} Graph;

SetRelations set_relations_of(const WireManifest *manifest)
{
    SetRelations relations = {g_new0(SetRelation, manifest->n_relations + 1), manifest->n_relations,
                              g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    for (size_t i = 0; i < relations.count; i++) {
        const WireStoredRelation *stored = relations.all[i].stored = manifest->relations[i];
        g_hash_table_insert(relations.by_name, sql_qualified(stored->name->schema, stored->name->name),
                            &relations.all[i]);
    }
    return relations;
}

void set_relations_clear(SetRelations *relations)
{
    g_hash_table_unref(relations->by_name);
    g_free(relations->all);
}

SetRelation *set_relations_find(const SetRelations *relations, const WireName *name)
{
    g_autofree char *quoted = name ? sql_qualified(name->schema, name->name) : NULL;
    return quoted ? g_hash_table_lookup(relations->by_name, quoted) : NULL;
}

static bool is_a(const Node *node, const char *type)
{
    return g_str_equal(node->step->object_type, type);
}

static bool creates_relation(const Node *node)
{
    static const char *const TYPES[] = {"table", "foreign table", "view", "materialized view", "sequence", NULL};
    return node->relation && g_strv_contains(TYPES, node->step->object_type);
}

static bool is_view(const SetRelation *relation)
{
    return relation->stored->kind == 'v' || relation->stored->kind == 'm';
}

static bool is_unwanted(const SetRelation *relation)
{
    return relation && !relation->chosen
        && (relation->excluded || (!is_view(relation) && relation->stored->kind != 'S'));
}

static void add_function(Graph *graph, Node *node)
{
    g_autoptr(GPtrArray) names = calls_in(node->step->object_identity);
    if (names->len == 0)
        return;
    if (!g_hash_table_contains(graph->functions, names->pdata[0]))
        g_hash_table_insert(graph->functions, g_strdup(names->pdata[0]), g_ptr_array_new());
    g_ptr_array_add(g_hash_table_lookup(graph->functions, names->pdata[0]), node);
}

static bool is_function(const Node *node)
{
    return is_a(node, "function") || is_a(node, "procedure") || is_a(node, "aggregate");
}

/* A sequence can do without the table that owns it, unless it is an identity column's. */
static bool is_detachable(const Node *node)
{
    return is_a(node, "sequence") && g_str_has_prefix(node->step->sql, "CREATE");
}

static void add_node(Graph *graph, const WireStep *step)
{
    Node *node = &graph->nodes[graph->count++];
    *node = (Node){step, set_relations_find(graph->relations, step->table),
                   step->part_of ? &graph->nodes[step->part_of - 1] : NULL, g_ptr_array_new(), g_ptr_array_new()};
    for (size_t i = 0; i < step->n_needs; i++) {
        Node *need = &graph->nodes[step->needs[i]];
        if (!is_detachable(node) || !need->relation)
            g_ptr_array_add(node->needs, need);
    }
    if (node->whole)
        g_ptr_array_add(node->whole->parts, node);
    if (node->whole && !is_detachable(node))
        g_ptr_array_add(node->needs, node->whole);
    if (g_str_has_prefix(step->title, "SEQUENCE OWNED BY ") && node->whole && node->whole->whole)
        g_ptr_array_add(node->needs, node->whole->whole);
    /* A view that is part of a cycle begins as a placeholder, and gets its query later. */
    if (node->whole && g_str_has_prefix(step->object_identity, "\"_RETURN\" on "))
        g_ptr_array_add(node->whole->needs, node);
    if (creates_relation(node))
        g_hash_table_insert(graph->creators, (void *)node->relation, node);
    if (is_function(node))
        add_function(graph, node);
}

static void graph_clear(Graph *graph)
{
    for (size_t i = 0; i < graph->count; i++) {
        g_ptr_array_unref(graph->nodes[i].needs);
        g_ptr_array_unref(graph->nodes[i].parts);
    }
    g_hash_table_unref(graph->creators);
    g_hash_table_unref(graph->functions);
    g_free(graph->nodes);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Graph, graph_clear)

static void add_parents(const Graph *graph, const Node *node, GPtrArray *pending)
{
    for (size_t i = 0; creates_relation(node) && i < node->relation->stored->n_parents; i++) {
        Node *parent = g_hash_table_lookup(graph->creators, &graph->relations->all[node->relation->stored->parents[i]]);
        if (parent)
            g_ptr_array_add(pending, parent);
    }
}

static bool is_inside_definition(const Node *part)
{
    return is_a(part, "default value") || is_a(part, "sequence") || is_a(part, "domain constraint")
        || (is_a(part, "table constraint") && g_str_has_prefix(part->step->title, "CHECK"));
}

static void find_needed(Graph *graph)
{
    g_autoptr(GPtrArray) pending = g_ptr_array_new();
    for (Node *node = graph->nodes; node < graph->nodes + graph->count; node++) {
        if (creates_relation(node) && node->relation->chosen && !is_view(node->relation)
            && !(is_a(node, "sequence") && node->whole && is_unwanted(node->whole->relation)))
            g_ptr_array_add(pending, node);
    }
    while (pending->len > 0) {
        Node *node = g_ptr_array_steal_index_fast(pending, pending->len - 1);
        if (node->needed)
            continue;
        node->needed = true;
        g_ptr_array_extend(pending, node->needs, NULL, NULL);
        add_parents(graph, node, pending);
        for (size_t i = 0; i < node->parts->len; i++) {
            if (is_inside_definition(node->parts->pdata[i]))
                g_ptr_array_add(pending, node->parts->pdata[i]);
        }
    }
}

/* A table that is only needed has no rows, so no foreign key can refer to it. */
static bool is_spoilt_by(const Node *node, const Node *need)
{
    return need->impossible
        || (node->step->kind == STEP_KIND(FOREIGN_KEY) && need != node->whole && is_unwanted(need->relation));
}

static bool is_impossible(const Node *node)
{
    bool impossible =
        (creates_relation(node) && is_unwanted(node->relation)) || (node->whole && node->whole->impossible);
    for (size_t i = 0; i < node->needs->len; i++)
        impossible |= is_spoilt_by(node, node->needs->pdata[i]);
    return impossible && !node->needed;
}

static void find_impossible(Graph *graph)
{
    for (bool changed = true; changed;) {
        changed = false;
        for (Node *node = graph->nodes; node < graph->nodes + graph->count; node++) {
            if (!node->impossible && is_impossible(node))
                changed = node->impossible = true;
        }
    }
}

static void add_callees(const Graph *graph, const Node *caller, GPtrArray *pending)
{
    g_autoptr(GPtrArray) names = calls_in(caller->step->sql);
    for (size_t i = 0; i < names->len; i++) {
        GPtrArray *callees = g_hash_table_lookup(graph->functions, names->pdata[i]);
        if (callees)
            g_ptr_array_extend(pending, callees, NULL, NULL);
    }
}

static GPtrArray *find_wanted(const Graph *graph)
{
    g_autoptr(GHashTable) extensions = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < graph->relations->count; i++) {
        if (graph->relations->all[i].extension)
            g_hash_table_add(extensions, (char *)graph->relations->all[i].extension);
    }
    GPtrArray *wanted = g_ptr_array_new();
    for (Node *node = graph->nodes; node < graph->nodes + graph->count; node++) {
        if (!graph->relations->narrowed || node->needed || (creates_relation(node) && node->relation->chosen)
            || (is_a(node, "extension") && g_hash_table_contains(extensions, node->step->object_identity)))
            g_ptr_array_add(wanted, node);
    }
    return wanted;
}

static void find_kept(Graph *graph)
{
    g_autoptr(GPtrArray) pending = find_wanted(graph);
    while (pending->len > 0) {
        Node *node = g_ptr_array_steal_index_fast(pending, pending->len - 1);
        if (node->kept || node->impossible)
            continue;
        node->kept = true;
        g_ptr_array_extend(pending, node->needs, NULL, NULL);
        for (size_t i = 0; i < node->parts->len; i++) {
            if (!is_a(node->parts->pdata[i], "publication relation"))
                g_ptr_array_add(pending, node->parts->pdata[i]);
        }
        if (is_function(node))
            add_callees(graph, node, pending);
    }
}

static bool is_missed(const Graph *graph, const Node *node)
{
    if (!*node->step->object_type)
        return false;
    if (creates_relation(node))
        return node->relation->chosen && !is_a(node, "sequence");
    return node->whole ? node->whole->kept && !is_a(node, "publication relation") : !graph->relations->narrowed;
}

static void renumber(const Graph *graph, WireStep *step)
{
    step->part_of = step->part_of ? graph->nodes[step->part_of - 1].number : 0;
    size_t count = step->n_needs;
    step->n_needs = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t number = graph->nodes[step->needs[i]].number;
        if (number)
            step->needs[step->n_needs++] = number - 1;
    }
}

WireSchemaResponse *set_steps_choose(const SetRelations *relations, const WireSchemaResponse *schema)
{
    if (relations->everything)
        return wire_copy(schema);
    g_auto(Graph) graph = {relations, g_new(Node, schema->n_steps + 1), 0, g_hash_table_new(NULL, NULL),
                           g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref)};
    for (size_t i = 0; i < schema->n_steps; i++)
        add_node(&graph, schema->steps[i]);
    find_needed(&graph);
    find_impossible(&graph);
    find_kept(&graph);

    WireSchemaResponse *chosen = wire_schema_response_new();
    for (size_t i = 0; i < schema->n_requirements; i++)
        WIRE_ADD(chosen, requirements, wire_copy(schema->requirements[i]));
    for (Node *node = graph.nodes; node < graph.nodes + graph.count; node++) {
        if (node->kept) {
            WireStep *step = wire_copy(node->step);
            renumber(&graph, step);
            WIRE_ADD(chosen, steps, step);
            node->number = (uint32_t)chosen->n_steps;
        } else if (is_missed(&graph, node)) {
            WIRE_ADD(chosen, left_out, g_strdup(node->step->title));
        }
    }
    return chosen;
}
