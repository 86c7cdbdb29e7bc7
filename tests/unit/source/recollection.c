#include "agent-source/recollection.h"

#include <criterion/criterion.h>

#include "tests/unit/source/sample.h"

static ReadQuery *query_pages(uint32_t first_page, uint32_t end_page)
{
    g_autoptr(WireRead) read = wire_read_new();
    read->table = wire_copy(sample_catalog()->description->tables[0]->name);
    read->first_page = first_page;
    read->end_page = end_page;
    return read_query_new(sample_catalog(), read, false, 0, NULL);
}

static bool remember(Recollection *recollection, uint32_t first_page, uint32_t end_page)
{
    g_autoptr(ReadQuery) query = query_pages(first_page, end_page);
    Roster *roster = recollection_begin(recollection, query);
    if (roster)
        recollection_keep(recollection, query, roster);
    return roster != NULL;
}

static guint count_spans(Recollection *recollection, uint32_t first_page, uint32_t end_page)
{
    g_autoptr(ReadQuery) query = query_pages(first_page, end_page);
    g_autoptr(GArray) spans = recollection_find(recollection, query);
    return spans ? spans->len : 0;
}

Test(recollection, answers_only_for_rows_that_it_has_without_a_gap)
{
    Recollection *recollection = recollection_new();
    cr_assert(remember(recollection, 0, 10) && remember(recollection, 10, 20) && remember(recollection, 30, 0));

    cr_assert_eq(count_spans(recollection, 5, 15), 2);
    cr_assert_eq(count_spans(recollection, 35, 0), 1);
    cr_assert_eq(count_spans(recollection, 0, 21), 0);
    cr_assert_eq(count_spans(recollection, 25, 0), 0);
    recollection_free(recollection);
}

Test(recollection, takes_only_so_many_reads_even_if_they_are_empty)
{
    Recollection *recollection = recollection_new();
    uint32_t count = 0;
    while (count < 100000 && remember(recollection, count, count + 1))
        count++;

    cr_assert(count > 20000 && count < 100000, "%u", count);
    recollection_free(recollection);
}
