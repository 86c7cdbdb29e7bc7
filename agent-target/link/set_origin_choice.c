#include "agent-target/link/set_origin_choice.h"

#include "agent-target/link/set_origin_steps.h"
#include "common/pg/large_objects.h"
#include "common/pg/pattern.h"
#include "common/pg/text.h"

struct SetChoice {
    const WireManifest *manifest;
    SetRelations relations;
    WireCatalog *catalog;
};

static bool apply_pattern(SetChoice *choice, const char *text, bool excluding, bool *matched, GError **error)
{
    g_autoptr(Pattern) pattern = pattern_new(text, error);
    *matched = false;
    for (size_t i = 0; pattern && i < choice->manifest->n_relations; i++) {
        SetRelation *relation = &choice->relations.all[i];
        const WireName *name = relation->stored->name;
        if (pattern_matches(pattern, name->schema, name->name, name->visible))
            *(excluding ? &relation->excluded : &relation->included) = *matched = true;
    }
    return pattern != NULL;
}

static bool apply_patterns(SetChoice *choice, const WireOpenRequest *request, GError **error)
{
    bool matched;
    for (size_t i = 0; i < request->n_tables; i++) {
        if (!apply_pattern(choice, request->tables[i], false, &matched, error))
            return false;
        if (!matched && !request->allow_idle_tables) {
            error_set(error, ERROR_REFUSED, "no table of the set file matches --table %s", request->tables[i]);
            return error_set_hint(error, "\"longhaul-target inspect SETFILE\" lists its tables.");
        }
    }
    for (size_t i = 0; i < request->n_excludes; i++) {
        if (!apply_pattern(choice, request->excludes[i], true, &matched, error))
            return false;
        if (!matched)
            WIRE_ADD(choice->catalog, idle_excludes, g_strdup(request->excludes[i]));
    }
    return true;
}

/* What a pattern says of a table holds for its partitions and children. */
static void choose_relations(SetChoice *choice)
{
    SetRelations *relations = &choice->relations;
    for (bool changed = true; changed;) {
        changed = false;
        for (SetRelation *child = relations->all; child < relations->all + relations->count; child++) {
            for (size_t i = 0; i < child->stored->n_parents; i++) {
                const SetRelation *parent = &relations->all[child->stored->parents[i]];
                changed |= parent->included > child->included || parent->excluded > child->excluded;
                child->included |= parent->included;
                child->excluded |= parent->excluded;
            }
            child->chosen = (child->included || !relations->narrowed) && !child->excluded;
        }
    }
}

/* Marks the relations above each that is not chosen. */
static void find_partial_trees(SetRelations *relations)
{
    for (SetRelation *relation = relations->all; relation < relations->all + relations->count; relation++) {
        for (SetRelation *above = relation; !relation->chosen && above && !above->partial;
             above = above->stored->n_parents ? &relations->all[above->stored->parents[0]] : NULL)
            above->partial = true;
    }
}

static bool may_refer_to_large_objects(const WireCatalog *catalog)
{
    for (size_t i = 0; i < catalog->n_tables; i++) {
        for (size_t j = 0; j < catalog->tables[i]->n_columns; j++) {
            if (large_objects_may_be_in(catalog->tables[i]->columns[j]->type))
                return true;
        }
    }
    return false;
}

static void choose_tables(SetChoice *choice)
{
    WireCatalog *catalog = choice->catalog;
    size_t count = catalog->n_tables;
    catalog->n_tables = 0;
    for (size_t i = 0; i < count; i++) {
        WireTable *table = catalog->tables[i];
        SetRelation *relation = set_relations_find(&choice->relations, table->name);
        if (relation ? !relation->chosen : choice->relations.narrowed && !may_refer_to_large_objects(catalog)) {
            wire_free(table);
            continue;
        }
        catalog->tables[catalog->n_tables++] = table;
        if (relation && *table->extension)
            relation->extension = table->extension;
        const SetRelation *root = set_relations_find(&choice->relations, table->root);
        table->whole_tree &= !root || !root->partial;
        for (size_t j = 0; j < table->n_columns; j++)
            table->columns[j]->needs_text |= choice->manifest->tables[i]->as_text;
    }
}

SetChoice *set_choice_new(const WireManifest *manifest, const WireOpenRequest *request, GError **error)
{
    g_autoptr(SetChoice) choice = g_new(SetChoice, 1);
    *choice = (SetChoice){manifest, set_relations_of(manifest), wire_copy(manifest->catalog)};
    choice->relations.narrowed = request->n_tables > 0;
    choice->relations.everything = request->n_tables + request->n_excludes == 0;
    if (!apply_patterns(choice, request, error))
        return NULL;
    choose_relations(choice);
    find_partial_trees(&choice->relations);
    choose_tables(choice);
    return g_steal_pointer(&choice);
}

void set_choice_free(SetChoice *choice)
{
    set_relations_clear(&choice->relations);
    wire_free(choice->catalog);
    g_free(choice);
}

const WireCatalog *set_choice_catalog(const SetChoice *choice)
{
    return choice->catalog;
}

WireSchemaResponse *set_choice_schema(const SetChoice *choice, bool no_owner)
{
    return set_steps_choose(&choice->relations,
                            no_owner ? choice->manifest->schema_without_owners : choice->manifest->schema);
}

WireCloseResponse *set_choice_closing(const SetChoice *choice)
{
    const SetRelations *relations = &choice->relations;
    g_autoptr(WireSchemaResponse) schema = set_choice_schema(choice, true);
    g_autoptr(GHashTable) created = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < schema->n_steps; i++)
        g_hash_table_add(created, set_relations_find(relations, schema->steps[i]->table));

    WireCloseResponse *closing = wire_close_response_new();
    for (size_t i = 0; i < choice->manifest->closing->n_sequences; i++) {
        const WireSequence *stored = choice->manifest->closing->sequences[i];
        const SetRelation *relation = set_relations_find(relations, stored->name);
        const SetRelation *owner = set_relations_find(relations, stored->table);
        /* No step creates the sequence of an extension. */
        if (relation && !g_hash_table_contains(created, relation) && !(owner ? owner : relation)->chosen)
            continue;
        WireSequence *sequence = wire_copy(stored);
        if (owner && !owner->chosen)
            g_clear_pointer(&sequence->table, wire_free);
        WIRE_ADD(closing, sequences, sequence);
    }
    return closing;
}
