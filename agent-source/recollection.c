#include "agent-source/recollection.h"

#include "common/base/thread.h"

enum {
    /* The memory for all rosters, and about what one takes besides its columns. Further reads are not remembered. */
    MAX_BYTES = 16 << 20,
    ROSTER_BYTES = 300,
};

/* Which rows a roster has, and as what. */
typedef struct {
    const CatalogTable *table;
    RowFormat format;
    char *columns;
    Rowid after, last;
} Topic;

struct Recollection {
    RosterFile *file;
    pthread_mutex_t mutex;
    GTree *rosters; /* By Topic. None is ever removed, so a span lasts as long as the whole. */
    size_t size_bytes;
};

static int compare_shapes(const Topic *a, const Topic *b)
{
    if (a->table != b->table)
        return (uintptr_t)a->table < (uintptr_t)b->table ? -1 : 1;
    return a->format != b->format ? (int)a->format - (int)b->format : strcmp(a->columns, b->columns);
}

static int compare_topics(const void *first, const void *second, void *data)
{
    (void)data;
    const Topic *a = first, *b = second;
    int order = compare_shapes(a, b);
    return order ? order : (a->after > b->after) - (a->after < b->after);
}

static void topic_free(void *topic)
{
    g_free(((Topic *)topic)->columns);
    g_free(topic);
}

Recollection *recollection_new(void)
{
    Recollection recollection = {roster_file_new(), PTHREAD_MUTEX_INITIALIZER,
                                 g_tree_new_full(compare_topics, NULL, topic_free, (GDestroyNotify)roster_free)};
    return g_memdup2(&recollection, sizeof recollection);
}

void recollection_free(Recollection *recollection)
{
    g_tree_unref(recollection->rosters);
    roster_file_free(recollection->file);
    g_free(recollection);
}

void recollection_discard(Recollection *recollection)
{
    roster_file_discard(recollection->file);
}

static bool is_plain(const ReadQuery *query)
{
    return query->table->relation && !query->requested && query->shape.after < query->last;
}

static Topic topic_of(const ReadQuery *query)
{
    return (Topic){query->table, query->shape.format, query->columns->str, query->shape.after, query->last};
}

Roster *recollection_begin(Recollection *recollection, const ReadQuery *query)
{
    LOCKED(&recollection->mutex);
    return is_plain(query) && recollection->size_bytes < MAX_BYTES ? roster_new(recollection->file) : NULL;
}

void recollection_keep(Recollection *recollection, const ReadQuery *query, Roster *roster)
{
    Topic topic = topic_of(query);
    bool whole = roster_finish(roster);
    LOCKED(&recollection->mutex);
    if (!whole || g_tree_lookup(recollection->rosters, &topic)) {
        roster_free(roster);
        return;
    }
    recollection->size_bytes += ROSTER_BYTES + query->columns->len;
    topic.columns = g_strdup(topic.columns);
    g_tree_insert(recollection->rosters, g_memdup2(&topic, sizeof topic), roster);
}

GArray *recollection_find(Recollection *recollection, const ReadQuery *query)
{
    if (!is_plain(query))
        return NULL;
    g_autoptr(GArray) spans = g_array_new(false, false, sizeof(RosterSpan));
    LOCKED(&recollection->mutex);
    for (Topic rest = topic_of(query); rest.after < rest.last;) {
        GTreeNode *later = g_tree_upper_bound(recollection->rosters, &rest);
        GTreeNode *node = later ? g_tree_node_previous(later) : g_tree_node_last(recollection->rosters);
        const Topic *known = node ? g_tree_node_key(node) : NULL;
        if (!known || compare_shapes(known, &rest) != 0 || known->last <= rest.after)
            return NULL;
        RosterSpan span = {g_tree_node_value(node), rest.after, MIN(known->last, rest.last)};
        g_array_append_val(spans, span);
        rest.after = span.last;
    }
    return g_steal_pointer(&spans);
}
