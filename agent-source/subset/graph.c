#include "agent-source/subset/graph.h"

#include "agent-source/sql.h"
#include "common/config/typo.h"
#include "common/pg/pattern.h"
#include "common/pg/sql.h"

static void column_free(void *data)
{
    NodeColumn *column = data;
    g_free(column->name);
    g_free(column->type);
    g_free(column->collation);
    g_free(column->generation);
    g_free(column);
}

static void node_free(void *data)
{
    Node *node = data;
    g_free(node->title);
    g_ptr_array_unref(node->columns);
    g_ptr_array_unref(node->key);
    g_ptr_array_unref(node->indexes);
    g_ptr_array_unref(node->lineage);
    g_ptr_array_unref(node->family);
    g_free(node);
}

static void pair_free(void *data)
{
    KeyPair *pair = data;
    g_free(pair->child);
    g_free(pair->parent);
    g_free(pair->equals);
    g_free(pair->child_type);
    g_free(pair->parent_type);
    g_free(pair);
}

static void foreign_key_free(void *data)
{
    ForeignKey *key = data;
    g_free(key->title);
    g_ptr_array_unref(key->pairs);
    g_free(key);
}

static void add_node(Graph *graph, const Relation *relation)
{
    Node *node = g_new(Node, 1);
    *node = (Node){.relation = relation,
                   .index = graph->nodes->len,
                   .title = g_strconcat(relation->schema, ".", relation->name, NULL),
                   .columns = g_ptr_array_new_with_free_func(column_free),
                   .key = g_ptr_array_new_with_free_func(g_free),
                   .indexes = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref),
                   .lineage = selection_lineage(graph->selection, relation),
                   .family = g_ptr_array_new()};
    g_ptr_array_add(node->family, node);
    g_ptr_array_add(graph->nodes, node);
    g_hash_table_insert(graph->by_oid, GUINT_TO_POINTER(relation->oid), node);
}

static void join_families(const Graph *graph, Node *node)
{
    for (size_t i = 1; i < node->lineage->len; i++) {
        Node *ancestor = graph_find(graph, ((const Relation *)node->lineage->pdata[i])->oid);
        if (ancestor)
            g_ptr_array_add(ancestor->family, node);
    }
}

static void note_stranger(const Graph *graph, const Relation *relation)
{
    g_autoptr(GPtrArray) lineage = selection_lineage(graph->selection, relation);
    for (size_t i = 1; i < lineage->len; i++) {
        Node *ancestor = graph_find(graph, ((const Relation *)lineage->pdata[i])->oid);
        if (ancestor)
            ancestor->has_strangers = true;
    }
}

static Node *node_of(const Graph *graph, Row row)
{
    return graph_find(graph, row_oid(row, "relation"));
}

static void add_column(Graph *graph, Row row)
{
    NodeColumn *column = g_new(NodeColumn, 1);
    *column = (NodeColumn){row_copy(row, "name"),       row_copy(row, "type"),
                           row_oid(row, "base"),        (int32_t)row_number(row, "modifier"),
                           row_copy(row, "collation"),  row_copy(row, "generation"),
                           row_flag(row, "partitions"), row_flag(row, "names_objects")};
    g_ptr_array_add(node_of(graph, row)->columns, column);
}

static void add_key_column(Graph *graph, Row row)
{
    g_ptr_array_add(node_of(graph, row)->key, row_copy(row, "name"));
}

static void add_index_column(Graph *graph, Row row)
{
    GPtrArray *indexes = node_of(graph, row)->indexes;
    if (row_number(row, "place") == 0)
        g_ptr_array_add(indexes, g_ptr_array_new_with_free_func(g_free));
    g_ptr_array_add(indexes->pdata[indexes->len - 1], row_copy(row, "name"));
}

static void add_size(Graph *graph, Row row)
{
    node_of(graph, row)->estimate = (uint64_t)row_number(row, "rows");
}

static void add_key_pair(Graph *graph, Row row)
{
    const Node *child = graph_find(graph, row_oid(row, "child")), *parent = graph_find(graph, row_oid(row, "parent"));
    if (!child || !parent)
        return;
    if (row_number(row, "place") == 1) {
        ForeignKey begun = {g_strdup_printf("foreign key %s of %s", row_text(row, "name"), child->title),
                            child,
                            parent,
                            g_ptr_array_new_with_free_func(pair_free),
                            row_flag(row, "match_full"),
                            true};
        g_ptr_array_add(graph->foreign_keys, g_memdup2(&begun, sizeof begun));
    }
    ForeignKey *key = graph->foreign_keys->pdata[graph->foreign_keys->len - 1];
    KeyPair pair = {row_copy(row, "child_column"), row_copy(row, "parent_column"), row_copy(row, "equals"),
                    row_copy(row, "child_type"), row_copy(row, "parent_type")};
    g_ptr_array_add(key->pairs, g_memdup2(&pair, sizeof pair));
    key->one_parent &= row_flag(row, "is_equality");
}

static bool read_details(Graph *graph, Session *session, const char *oids, GError **error)
{
    static const struct {
        const char *sql;
        void (*add)(Graph *, Row);
    } QUERIES[] = {{SQL_SUBSET_COLUMNS, add_column},
                   {SQL_KEYS, add_key_column},
                   {SQL_SUBSET_INDEXES, add_index_column},
                   {SQL_SUBSET_SIZES, add_size},
                   {SQL_SUBSET_REFERENCES, add_key_pair}};
    for (size_t i = 0; i < G_N_ELEMENTS(QUERIES); i++) {
        g_autoptr(PGresult) rows = session_query(session, QUERIES[i].sql, PARAMS(oids), error);
        if (!rows)
            return false;
        FOR_ROWS(row, rows)
            QUERIES[i].add(graph, row);
    }
    return true;
}

Graph *graph_read(Session *session, const Selection *selection, GError **error)
{
    Graph *graph = g_new(Graph, 1);
    *graph = (Graph){selection, g_ptr_array_new_with_free_func(node_free), g_hash_table_new(NULL, NULL),
                     g_ptr_array_new_with_free_func(foreign_key_free)};
    g_autoptr(GString) oids = g_string_new("{}");
    for (size_t i = 0; i < selection->relations->len; i++) {
        const Relation *relation = selection->relations->pdata[i];
        if (relation_is_lockable(relation) && !relation->withheld) {
            add_node(graph, relation);
            sql_array_add(oids, NUMBER(relation->oid));
        }
    }
    for (size_t i = 0; i < graph->nodes->len; i++)
        join_families(graph, graph->nodes->pdata[i]);
    for (size_t i = 0; i < selection->relations->len; i++) {
        const Relation *relation = selection->relations->pdata[i];
        if (!graph_find(graph, relation->oid))
            note_stranger(graph, relation);
    }
    if (!read_details(graph, session, oids->str, error))
        g_clear_pointer(&graph, graph_free);
    return graph;
}

void graph_free(Graph *graph)
{
    g_ptr_array_unref(graph->nodes);
    g_ptr_array_unref(graph->foreign_keys);
    g_hash_table_unref(graph->by_oid);
    g_free(graph);
}

Node *graph_find(const Graph *graph, Oid oid)
{
    return g_hash_table_lookup(graph->by_oid, GUINT_TO_POINTER(oid));
}

static bool node_matches(const Node *node, const Pattern *pattern)
{
    for (size_t i = 0; i < node->lineage->len; i++) {
        const Relation *relation = node->lineage->pdata[i];
        if ((i == 0 || relation->withheld)
            && pattern_matches(pattern, relation->schema, relation->name, relation->visible))
            return true;
    }
    return false;
}

GPtrArray *graph_match(const Graph *graph, const char *pattern)
{
    g_autoptr(Pattern) compiled = pattern_new(pattern, NULL);
    g_autoptr(GHashTable) covered = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) matches = g_ptr_array_new();
    for (size_t i = 0; i < graph->nodes->len; i++) {
        Node *node = graph->nodes->pdata[i];
        if (!node_matches(node, compiled))
            continue;
        g_ptr_array_add(matches, node);
        for (size_t j = 1; j < node->family->len; j++)
            g_hash_table_add(covered, node->family->pdata[j]);
    }
    GPtrArray *tops = g_ptr_array_new();
    for (size_t i = 0; i < matches->len; i++) {
        if (!g_hash_table_contains(covered, matches->pdata[i]))
            g_ptr_array_add(tops, matches->pdata[i]);
    }
    return tops;
}

bool graph_refuse_pattern(const Graph *graph, const char *pattern, GError **error)
{
    Typo typo = {pattern};
    for (size_t i = 0; i < graph->nodes->len; i++)
        typo_offer(&typo, ((const Node *)graph->nodes->pdata[i])->title);
    error_set(error, ERROR_REFUSED, "it matches no table of the export");
    if (typo.nearest && g_ascii_strcasecmp(typo.nearest, pattern) != 0)
        return error_set_hint(error, "Did you mean %s?", typo.nearest);
    return error_set_hint(error,
                          "Write SCHEMA.TABLE for a table outside the search path, and put double quotes around a name "
                          "with capitals: sales.\"Orders\".");
}

const NodeColumn *node_column(const Node *node, const char *name)
{
    for (size_t i = 0; i < node->columns->len; i++) {
        if (g_str_equal(((const NodeColumn *)node->columns->pdata[i])->name, name))
            return node->columns->pdata[i];
    }
    return NULL;
}

bool node_refuse_column(const Node *node, const char *name, GError **error)
{
    Typo typo = {name};
    for (size_t i = 0; i < node->columns->len; i++)
        typo_offer(&typo, ((const NodeColumn *)node->columns->pdata[i])->name);
    error_set(error, ERROR_REFUSED, "%s has no column \"%s\"", node->title, name);
    if (typo.nearest)
        return error_set_hint(error, "Did you mean \"%s\"?", typo.nearest);
    return error_set_hint(error, "Write a column's name as the table has it, capitals included.");
}

GPtrArray *node_leaves(const Node *node, bool inherited)
{
    GPtrArray *leaves = g_ptr_array_new();
    for (size_t i = 0; i < (inherited || !node_holds_rows(node) ? node->family->len : 1); i++) {
        if (node_holds_rows(node->family->pdata[i]))
            g_ptr_array_add(leaves, node->family->pdata[i]);
    }
    return leaves;
}

void node_append_leaves(GString *sql, const Node *node, bool inherited)
{
    bool alone = node_holds_rows(node) && (!inherited || node->family->len == 1);
    if (alone || !node->has_strangers) {
        g_string_append_printf(sql, "%s%s", alone ? "ONLY " : "", node->relation->quoted);
        return;
    }
    g_autoptr(GPtrArray) leaves = node_leaves(node, inherited);
    for (size_t i = 0; i < leaves->len; i++) {
        const Relation *leaf = ((const Node *)leaves->pdata[i])->relation;
        g_autofree char *guard = relation_name_guard(leaf);
        g_string_append(sql, i ? " UNION ALL SELECT tableoid, ctid" : "(SELECT tableoid, ctid");
        for (size_t j = 0; j < node->columns->len; j++)
            sql_append_name(g_string_append(sql, ", "), ((const NodeColumn *)node->columns->pdata[j])->name);
        g_string_append_printf(sql, " FROM ONLY %s WHERE %s", leaf->quoted, guard);
    }
    g_string_append_c(sql, ')');
}
