#include "common/codec/lists.h"

#include "common/codec/packing.h"

enum {
    MIN_SPARSE_COUNT = 32,
    SPARSE_SAMPLE = 32,
};

/* The lengths of the runs of equal flags but for the last, which is implied. They alternate between two lists. */
typedef struct {
    uint64_t lengths[2][SLICE_MAX_ROWS / 2];
    size_t count;
} Runs;

static size_t runs_in_list(const Runs *runs, size_t list)
{
    return (runs->count + 1 - list) / 2;
}

/* Finds the runs and returns their cost, or returns `count` if a bitmap is cheaper. */
static double find_runs(const bool *flags, size_t count, Runs *runs)
{
    runs->count = 0;
    for (const bool *at = flags, *end = flags + count;; runs->count++) {
        const bool *next = memchr(at, !*at, (size_t)(end - at));
        if (!next)
            break;
        if (runs->count > count / 3)
            return (double)count;
        runs->lengths[runs->count % 2][runs->count / 2] = (uint64_t)(next - at);
        at = next;
    }
    double cost = packing_cost(runs->lengths[0], runs_in_list(runs, 0));
    cost += packing_cost(runs->lengths[1], runs_in_list(runs, 1));
    return MIN(cost, (double)count);
}

double flags_cost(const bool *flags, size_t count)
{
    Runs runs;
    return count ? find_runs(flags, count, &runs) : 0;
}

/* The tag is 0 for a bitmap. Otherwise it gives the number of runs and the first flag. */
void flags_write(Writer *writer, const bool *flags, size_t count)
{
    if (count == 0)
        return;
    Runs runs;
    if (find_runs(flags, count, &runs) < (double)count) {
        wire_put_varint(writer->head, 1 + (runs.count << 1 | flags[0]));
        packing_write(writer, runs.lengths[0], runs_in_list(&runs, 0));
        packing_write(writer, runs.lengths[1], runs_in_list(&runs, 1));
        return;
    }
    uint8_t bitmap[SLICE_MAX_ROWS / 8] = {0};
    for (size_t i = 0; i < count; i++)
        bitmap[i / 8] |= (uint8_t)(flags[i] << i % 8);
    wire_put_varint(writer->head, 0);
    writer_put_bits(writer, (Span){bitmap, (count + 7) / 8});
}

static bool read_runs(Reader *reader, size_t tag, bool *flags, size_t count)
{
    Runs runs;
    runs.count = tag >> 1;
    if (!packing_read(reader, runs.lengths[0], runs_in_list(&runs, 0))
        || !packing_read(reader, runs.lengths[1], runs_in_list(&runs, 1)))
        return false;
    for (size_t run = 0, at = 0; run <= runs.count; run++) {
        uint64_t length = run < runs.count ? runs.lengths[run % 2][run / 2] : count - at;
        if (length > count - at)
            return false;
        memset(flags + at, (int)((tag ^ run) & 1), (size_t)length);
        at += (size_t)length;
    }
    return true;
}

static bool read_bitmap(Reader *reader, bool *flags, size_t count)
{
    Span bitmap;
    if (!reader_take_bits(reader, (count + 7) / 8, &bitmap))
        return false;
    for (size_t i = 0; i < count; i++)
        flags[i] = bitmap.bytes[i / 8] >> i % 8 & 1;
    return true;
}

bool flags_read(Reader *reader, bool *flags, size_t count, size_t *set_count)
{
    size_t tag = 0;
    uint16_t set = 0;
    if (count && !wire_take_size(&reader->head, 2 * count, &tag))
        return false;
    if (!(tag ? read_runs(reader, tag - 1, flags, count) : read_bitmap(reader, flags, count)))
        return false;
    for (size_t i = 0; i < count; i++)
        set = (uint16_t)(set + flags[i]);
    *set_count = set;
    return true;
}

/* A list as its commonest number, flags for where it has another, and those others. */
typedef struct {
    uint64_t common;
    bool differs[SLICE_MAX_ROWS];
    uint64_t others[SLICE_MAX_ROWS];
    size_t other_count;
} Sparse;

/* Boyer and Moore's majority vote over a sample. Returns whether the winner is most of that sample. */
static bool find_common(const uint64_t *numbers, size_t count, uint64_t *common)
{
    size_t lead = 0;
    *common = 0;
    for (size_t i = 0; i < SPARSE_SAMPLE; i++) {
        /* The squares keep the sample out of step with any period. */
        uint64_t number = numbers[(uint32_t)(i * count / SPARSE_SAMPLE + i * i) % (uint32_t)count];
        if (lead == 0)
            *common = number;
        lead = number == *common ? lead + 1 : lead - 1;
    }
    return lead >= SPARSE_SAMPLE / 4;
}

/* Fails unless nearly all numbers are the same, but not quite all. */
static bool make_sparse(const uint64_t *numbers, size_t count, Sparse *sparse)
{
    uint64_t common;
    if (count < MIN_SPARSE_COUNT || packing_is_constant(numbers, count) || !find_common(numbers, count, &common))
        return false;
    size_t others = 0;
    for (size_t i = 0; i < count; i++) {
        sparse->differs[i] = numbers[i] != common;
        sparse->others[others] = numbers[i];
        others += numbers[i] != common;
    }
    sparse->common = common;
    sparse->other_count = others;
    return others <= count / 4;
}

double integers_cost(const uint64_t *numbers, size_t count)
{
    Sparse sparse;
    if (!make_sparse(numbers, count, &sparse))
        return packing_cost(numbers, count);
    return packing_cost(&sparse.common, 1) + flags_cost(sparse.differs, count)
        + packing_cost(sparse.others, sparse.other_count);
}

void integers_write(Writer *writer, const uint64_t *numbers, size_t count)
{
    Sparse sparse;
    bool is_sparse = !writer->hasty && make_sparse(numbers, count, &sparse);
    if (count >= MIN_SPARSE_COUNT)
        wire_put_varint(writer->head, is_sparse);
    if (!is_sparse) {
        packing_write(writer, numbers, count);
        return;
    }
    wire_put_varint(writer->head, zigzag(sparse.common));
    flags_write(writer, sparse.differs, count);
    packing_write(writer, sparse.others, sparse.other_count);
}

bool integers_read(Reader *reader, uint64_t *numbers, size_t count)
{
    size_t is_sparse = false;
    if (count >= MIN_SPARSE_COUNT && !wire_take_size(&reader->head, 1, &is_sparse))
        return false;
    if (!is_sparse)
        return packing_read(reader, numbers, count);

    Sparse sparse;
    if (!wire_take_varint(&reader->head, &sparse.common)
        || !flags_read(reader, sparse.differs, count, &sparse.other_count)
        || !packing_read(reader, sparse.others, sparse.other_count))
        return false;
    for (size_t i = 0, other = 0; i < count; i++)
        numbers[i] = sparse.differs[i] ? sparse.others[other++] : unzigzag(sparse.common);
    return true;
}
