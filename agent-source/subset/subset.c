#include "agent-source/subset/subset.h"

#include "agent-source/subset/closure.h"
#include "agent-source/subset/mask_trial.h"
#include "common/base/thread.h"

typedef struct {
    Choice *choice; /* NULL until its rules have been checked. */
    bool continued;
    int64_t began_ms, ended_ms;
} Attempt;

struct Subset {
    const Snapshot *snapshot;
    pthread_mutex_t mutex; /* For changing what follows, and for other threads to read it. */
    Graph *graph;
    int64_t *totals; /* For each node, its rows, or -1 until they are counted. */
    Attempt served;
    Attempt latest; /* One that is under way or was cut short. Zeroed if there is none. */
};

static void attempt_clear(Attempt *attempt)
{
    g_clear_pointer(&attempt->choice, choice_free);
    *attempt = (Attempt){0};
}

Subset *subset_new(const Snapshot *snapshot)
{
    Subset *subset = g_new(Subset, 1);
    *subset = (Subset){snapshot, PTHREAD_MUTEX_INITIALIZER};
    return subset;
}

void subset_free(Subset *subset)
{
    attempt_clear(&subset->served);
    attempt_clear(&subset->latest);
    g_clear_pointer(&subset->graph, graph_free);
    g_free(subset->totals);
    g_free(subset);
}

static bool begin(Subset *subset, const Inquiry *inquiry, GError **error)
{
    if (!inquiry_begin(inquiry, error) || (inquiry->partner && !inquiry_begin(inquiry->partner, error)))
        return false;
    if (subset->graph)
        return true;
    Graph *graph = graph_read(inquiry->session, subset->snapshot->selection, error);
    if (!graph)
        return false;
    LOCKED(&subset->mutex);
    subset->graph = graph;
    subset->totals = g_new(int64_t, graph->nodes->len);
    for (size_t i = 0; i < graph->nodes->len; i++)
        subset->totals[i] = -1;
    return true;
}

static void show_attempt(Subset *subset, Attempt attempt)
{
    LOCKED(&subset->mutex);
    attempt_clear(&subset->latest);
    subset->latest = attempt;
}

const Choice *subset_attempt(Subset *subset, Session *session, Session *second, SubsetRules *rules, GError **error)
{
    const Inquiry partner = {second, subset->snapshot}, inquiry = {session, subset->snapshot, &partner};
    const Choice *earlier = subset->served.choice;
    g_autofree char *withdrawn = earlier ? subset_rules_withdrawn(earlier->rules, rules) : NULL;
    earlier = withdrawn ? NULL : earlier;
    Attempt attempt = {.continued = earlier != NULL, .began_ms = now_ms()};
    show_attempt(subset, attempt);

    if (subset->graph && !snapshot_confirm_names(subset->snapshot, session, error))
        return NULL;
    g_autoptr(Plan) plan = begin(subset, &inquiry, error) ? plan_make(&inquiry, subset->graph, rules, error) : NULL;
    if (!plan)
        return NULL;
    attempt.choice = choice_new(subset->graph, rules, g_ptr_array_ref(plan->masks), earlier);
    show_attempt(subset, attempt);
    bool chosen = closure_grow(&inquiry, plan, earlier ? earlier->rules : NULL, attempt.choice, error)
        && mask_trial_run(&inquiry, attempt.choice, error);
    return chosen ? attempt.choice : NULL;
}

void subset_settle(Subset *subset, const GError *failure)
{
    LOCKED(&subset->mutex);
    subset->latest.ended_ms = now_ms();
    if (!failure) {
        attempt_clear(&subset->served);
        subset->served = subset->latest;
        subset->latest = (Attempt){0};
    } else if (subset->served.choice && !error_is(failure, ERROR_STOPPED)) {
        attempt_clear(&subset->latest);
    }
}

bool subset_count_tables(Subset *subset, Session *session, GError **error)
{
    const Inquiry inquiry = {session, subset->snapshot};
    if (!begin(subset, &inquiry, error))
        return false;
    for (size_t i = 0; i < subset->graph->nodes->len; i++) {
        const Portion all = {subset->graph->nodes->pdata[i], .whole = true};
        if (subset->totals[i] >= 0 || !node_holds_rows(all.node))
            continue;
        g_autoptr(GPtrArray) results = portion_query(&all, &inquiry, (PortionQuery){"", "count(*)", ""}, error);
        if (!results)
            return false;
        LOCKED(&subset->mutex);
        subset->totals[i] = row_number(first_row(results->pdata[0]), "count");
    }
    return true;
}

static void count_reasons(TableCount *table, Choice *choice, const Node *node)
{
    LOCKED(&choice->mutex);
    const Portion *portion = choice_portion(choice, node);
    table->whole = portion->whole;
    for (guint i = 0; i < portion->reasons->len; i++) {
        Reason reason = g_array_index(portion->reasons, Reason, i);
        if (portion->whole && i + 1 == portion->reasons->len)
            reason.rows = MAX(table->total, table->chosen) - table->chosen;
        if (reason.rows == 0)
            continue;
        const char *title = reason.rule ? reason.rule->title : reason.key ? reason.key->title : "no rules";
        ReasonCount count = {reason.rule ? reason.rule->number : 0, g_strdup(title), reason.rows};
        g_array_append_val(table->reasons, count);
        table->chosen += reason.rows;
    }
    table->total = MAX(table->total, table->chosen);
}

SubsetCounts *subset_counts(Subset *subset)
{
    LOCKED(&subset->mutex);
    const Attempt *shown = subset->latest.began_ms ? &subset->latest : &subset->served;
    Choice *choice = shown->choice || !shown->continued ? shown->choice : subset->served.choice;
    SubsetCounts *counts = subset_counts_new();
    counts->complete = shown == &subset->served && choice;
    counts->continued = shown->continued;
    counts->elapsed_ms = shown->began_ms ? (shown->ended_ms ? shown->ended_ms : now_ms()) - shown->began_ms : 0;
    for (size_t i = 0; subset->graph && i < subset->graph->nodes->len; i++) {
        const Node *node = subset->graph->nodes->pdata[i];
        if (!node_holds_rows(node))
            continue;
        TableCount *table = subset_counts_add(counts, node->relation->schema, node->relation->name);
        table->estimated = subset->totals[i] < 0;
        table->total = table->estimated ? node->estimate : (uint64_t)subset->totals[i];
        if (choice)
            count_reasons(table, choice, node);
    }
    return counts;
}

bool subset_check(const Export *export, GError **error)
{
    WireOpenRequest request = LONGHAUL__V1__OPEN_REQUEST__INIT;
    request.survey = true;
    g_autoptr(Session) holder = session_open(export->options->db, SESSION_READING, NULL, error);
    g_autoptr(Snapshot) snapshot = holder ? snapshot_take(holder, export, &request, error) : NULL;
    g_autoptr(Session) session = snapshot ? session_open(export->options->db, SESSION_READING, NULL, error) : NULL;
    if (!session)
        return false;
    const Inquiry inquiry = {session, snapshot};
    Subset *subset = subset_new(snapshot);
    Plan *plan = begin(subset, &inquiry, error) ? plan_make(&inquiry, subset->graph, export->subset, error) : NULL;
    bool sound = plan != NULL;
    g_clear_pointer(&plan, plan_free);
    subset_free(subset);
    return sound;
}
