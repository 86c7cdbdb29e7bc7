#include "agent-source/subset/choice.h"

#include "common/base/thread.h"

static void inherit(Portion *portion, const Portion *earlier, const SubsetRules *rules)
{
    portion->whole = earlier->whole;
    for (guint i = 0; i < earlier->reasons->len; i++) {
        Reason reason = g_array_index(earlier->reasons, Reason, i);
        if (reason.rule)
            reason.rule = subset_rules_find(rules, reason.rule);
        g_array_append_val(portion->reasons, reason);
    }
}

Choice *choice_new(const Graph *graph, SubsetRules *rules, GPtrArray *masks, const Choice *earlier)
{
    Choice *choice = g_new(Choice, 1);
    *choice =
        (Choice){graph, subset_rules_ref(rules), masks, g_new(Portion, graph->nodes->len), PTHREAD_MUTEX_INITIALIZER};
    for (size_t i = 0; i < graph->nodes->len; i++) {
        choice->portions[i] = (Portion){.node = graph->nodes->pdata[i],
                                        .rows = earlier ? rowset_copy(earlier->portions[i].rows) : rowset_new(),
                                        .reasons = g_array_new(false, false, sizeof(Reason)),
                                        .mask = masks->pdata[i]};
        if (earlier)
            inherit(&choice->portions[i], &earlier->portions[i], rules);
    }
    return choice;
}

void choice_free(Choice *choice)
{
    for (size_t i = 0; i < choice->graph->nodes->len; i++) {
        rowset_free(choice->portions[i].rows);
        g_array_unref(choice->portions[i].reasons);
    }
    g_free(choice->portions);
    g_ptr_array_unref(choice->masks);
    subset_rules_unref(choice->rules);
    g_free(choice);
}

bool choice_add_row(Choice *choice, const Node *node, Rowid rowid, Reason reason)
{
    Portion *portion = choice_portion(choice, node);
    if (portion->whole || !rowset_add(portion->rows, rowid))
        return false;
    LOCKED(&choice->mutex);
    for (guint i = portion->reasons->len; i-- > 0;) {
        Reason *known = &g_array_index(portion->reasons, Reason, i);
        if (known->rule == reason.rule && known->key == reason.key) {
            known->rows++;
            return true;
        }
    }
    reason.rows = 1;
    g_array_append_val(portion->reasons, reason);
    return true;
}

bool choice_add_table(Choice *choice, const Node *node, Reason reason)
{
    Portion *portion = choice_portion(choice, node);
    if (portion->whole)
        return false;
    LOCKED(&choice->mutex);
    portion->whole = true;
    g_array_append_val(portion->reasons, reason);
    return true;
}
