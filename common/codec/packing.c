#include "common/codec/packing.h"

#include <math.h>
#include <pthread.h>

typedef enum {
    METHOD_CONSTANT,
    METHOD_FIXED,   /* Steps up from the least number, all at one width. */
    METHOD_SYMBOLS, /* Steps up from the least number, as symbols and low bits. */
    METHOD_FOLDED,  /* Zigzag steps from a middling number, as symbols and low bits. */
} Method;

enum {
    /* How many bits after a code's leading one its symbol holds. The least lets a byte cover 64-bit codes. */
    MIN_PRECISION = 2,
    MAX_PRECISION = 7,
    SYMBOL_COUNT = 256,
    FEW_SYMBOLS = 64, /* Their Huffman table is too small for a coarser precision to save much. */
    PARAMETER_BITS = 24,
    FRAME_BITS = 160,
    QUANTILES = 15,
    /* Bits are stored and loaded eight bytes at a time. */
    BITS_ROOM = 8 * SLICE_MAX_ROWS + 16,
};

typedef struct {
    Method method;
    uint64_t base, step;
    unsigned width; /* The bits of each code, or the precision of symbols. */
    double cost;
} Packing;

static unsigned bit_length(uint64_t number)
{
    return number ? 64 - (unsigned)__builtin_clzll(number) : 0;
}

static unsigned code_low_bits(uint64_t code, unsigned precision)
{
    return 63 - (unsigned)__builtin_clzll(code | 1U << precision) - precision;
}

static unsigned code_symbol(uint64_t code, unsigned precision)
{
    unsigned low_bits = code_low_bits(code, precision);
    return (low_bits << precision) + (unsigned)(code >> low_bits);
}

static unsigned symbol_low_bits(unsigned symbol, unsigned precision)
{
    return MAX(symbol >> precision, 1) - 1;
}

static uint64_t symbol_least_code(unsigned symbol, unsigned precision)
{
    unsigned low_bits = symbol_low_bits(symbol, precision);
    return (uint64_t)(symbol - (low_bits << precision)) << low_bits;
}

uint64_t greatest_common_divisor(uint64_t a, uint64_t b)
{
    while (b) {
        uint64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

/* The symbols that a list uses, in ascending order, and how often. */
typedef struct {
    uint64_t least_codes[SYMBOL_COUNT];
    uint16_t counts[SYMBOL_COUNT];
    unsigned used;
} Histogram;

static float count_logs[SLICE_MAX_ROWS + 1];

static void fill_count_logs(void)
{
    for (size_t count = 1; count <= SLICE_MAX_ROWS; count++)
        count_logs[count] = log2f((float)count);
}

static void count_symbols(const uint64_t *codes, size_t count, uint64_t bound, unsigned precision, Histogram *histogram)
{
    /* With one set of counters, each of a run of equal codes would wait for the one before. */
    uint16_t counts[2][SYMBOL_COUNT] = {0};
    for (size_t i = 0; i < count; i++)
        counts[i % 2][bound < SYMBOL_COUNT ? codes[i] : code_symbol(codes[i], precision)]++;
    unsigned used = 0, last = code_symbol(bound, precision);
    for (unsigned symbol = 0; symbol <= last; symbol++) {
        histogram->least_codes[used] = symbol_least_code(symbol, precision);
        histogram->counts[used] = (uint16_t)(counts[0][symbol] + counts[1][symbol]);
        used += histogram->counts[used] > 0;
    }
    histogram->used = used;
}

/* Joins the symbols that are one at a coarser precision. */
static void coarsen(Histogram *histogram, unsigned precision)
{
    unsigned used = 0, before = SYMBOL_COUNT;
    uint16_t sum = 0;
    for (unsigned i = 0; i < histogram->used; i++) {
        unsigned symbol = code_symbol(histogram->least_codes[i], precision);
        sum = (uint16_t)(histogram->counts[i] + (symbol == before ? sum : 0));
        used += symbol != before;
        histogram->least_codes[used - 1] = histogram->least_codes[i];
        histogram->counts[used - 1] = sum;
        before = symbol;
    }
    histogram->used = used;
}

/* The bits that the symbols take, with their low bits and their Huffman table, which ends with `last`. */
static double symbols_cost(const Histogram *histogram, unsigned last, unsigned precision, size_t total)
{
    float cost = 0;
    for (unsigned i = 0; i < histogram->used; i++) {
        float length = total < STREAM_MIN_SYMBOLS ? 8 : count_logs[total] - count_logs[histogram->counts[i]];
        cost +=
            (float)histogram->counts[i] * (MAX(length, 1) + (float)code_low_bits(histogram->least_codes[i], precision));
    }
    return total < STREAM_MIN_SYMBOLS ? cost : cost + (float)(FRAME_BITS + last + 2 * histogram->used);
}

/* Sets the width and cost of the precision that suits the codes best. None of them is above `bound`. */
static void choose_precision(Packing *packing, const uint64_t *codes, size_t count, uint64_t bound)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fill_count_logs);
    unsigned precision = MAX_PRECISION;
    while (code_symbol(bound, precision) >= SYMBOL_COUNT)
        precision--;
    Histogram histogram;
    count_symbols(codes, count, bound, precision, &histogram);

    for (packing->cost = INFINITY;; coarsen(&histogram, --precision)) {
        double cost = symbols_cost(&histogram, code_symbol(bound, precision), precision, count);
        if (cost < packing->cost) {
            packing->cost = cost;
            packing->width = precision;
        }
        if (precision == MIN_PRECISION || bound < FEW_SYMBOLS)
            return;
    }
}

/* A middling code if most codes crowd around it far above zero, which symbols resolve too coarsely. Otherwise 0. */
static uint64_t find_centre(const uint64_t *codes, size_t count)
{
    uint64_t sorted[QUANTILES];
    for (size_t i = 0; i < QUANTILES; i++) {
        uint64_t code = codes[(2 * i + 1) * count / (2 * (size_t)QUANTILES)];
        size_t at = i;
        for (; at && sorted[at - 1] > code; at--)
            sorted[at] = sorted[at - 1];
        sorted[at] = code;
    }
    uint64_t median = sorted[QUANTILES / 2], spread = sorted[QUANTILES * 3 / 4] - sorted[QUANTILES / 4];
    return median / 8 > MAX(spread, 2) ? median : 0;
}

/* The least of at least one number, and how far above it the greatest is. */
static uint64_t find_range(const uint64_t *numbers, size_t count, uint64_t *base)
{
    int64_t least = (int64_t)numbers[0], most = least;
    for (size_t i = packing_is_constant(numbers, count) ? count : 1; i < count; i++) {
        least = MIN(least, (int64_t)numbers[i]);
        most = MAX(most, (int64_t)numbers[i]);
    }
    *base = (uint64_t)least;
    return (uint64_t)most - *base;
}

/* Chooses how to pack at least one number, and turns the numbers into the codes for that. */
static Packing choose(const uint64_t *numbers, size_t count, bool hasty, uint64_t *codes)
{
    uint64_t base, range = find_range(numbers, count, &base), step = range;
    if (range == 0)
        return (Packing){METHOD_CONSTANT, base, .cost = PARAMETER_BITS};

    for (size_t i = 0; i < count; i++)
        codes[i] = numbers[i] - base;
    if (hasty)
        return (Packing){METHOD_FIXED, base, 1, bit_length(range)};
    for (size_t i = 0; i < count && step > 1; i++)
        step = greatest_common_divisor(codes[i], step);
    for (size_t i = 0; i < count && step > 1; i++)
        codes[i] /= step;
    range /= step;

    Packing fixed = {METHOD_FIXED, base, step, bit_length(range), (double)(count * bit_length(range))};
    Packing symbols = {METHOD_SYMBOLS, base, step};
    uint64_t centre = range < SYMBOL_COUNT ? 0 : find_centre(codes, count), bound = range;
    if (centre) {
        symbols = (Packing){METHOD_FOLDED, base + centre * step, step};
        bound = 0;
        for (size_t i = 0; i < count; i++) {
            codes[i] = zigzag(codes[i] - centre);
            bound = MAX(bound, codes[i]);
        }
    }
    choose_precision(&symbols, codes, count, bound);

    Packing best = symbols.cost < fixed.cost ? symbols : fixed;
    for (size_t i = 0; i < count && centre && best.method == METHOD_FIXED; i++)
        codes[i] = unzigzag(codes[i]) + centre;
    best.cost += PARAMETER_BITS + bit_length(zigzag(best.base));
    return best;
}

double packing_cost(const uint64_t *numbers, size_t count)
{
    uint64_t codes[SLICE_MAX_ROWS];
    return count ? choose(numbers, count, false, codes).cost : 0;
}

typedef struct {
    uint8_t *at;
    uint64_t pending;
    unsigned pending_bits;
} BitWriter;

static inline void put_few_bits(BitWriter *bits, uint64_t code, unsigned width)
{
    bits->pending |= (code & ((UINT64_C(1) << width) - 1)) << bits->pending_bits;
    bits->pending_bits += width;
    uint64_t stored = GUINT64_TO_LE(bits->pending);
    memcpy(bits->at, &stored, sizeof stored);
    bits->at += bits->pending_bits / 8;
    bits->pending >>= bits->pending_bits & ~7U;
    bits->pending_bits %= 8;
}

static inline void put_bits(BitWriter *bits, uint64_t code, unsigned width)
{
    if (width > 56) {
        put_few_bits(bits, code, 32);
        put_few_bits(bits, code >> 32, width - 32);
    } else {
        put_few_bits(bits, code, width);
    }
}

static inline uint64_t get_few_bits(const uint8_t *bits, size_t position, unsigned width)
{
    return little_endian_load(bits + position / 8) >> position % 8 & ((UINT64_C(1) << width) - 1);
}

static inline uint64_t get_bits(const uint8_t *bits, size_t position, unsigned width)
{
    if (width > 56)
        return get_few_bits(bits, position, 32) | get_few_bits(bits, position + 32, width - 32) << 32;
    return get_few_bits(bits, position, width);
}

void packing_write(Writer *writer, const uint64_t *numbers, size_t count)
{
    if (count == 0)
        return;
    uint64_t codes[SLICE_MAX_ROWS];
    Packing packing = choose(numbers, count, writer->hasty, codes);
    wire_put_varint(writer->head, packing.method);
    wire_put_varint(writer->head, zigzag(packing.base));
    if (packing.method == METHOD_CONSTANT)
        return;
    wire_put_varint(writer->head, packing.step);
    wire_put_varint(writer->head, packing.width);

    uint8_t room[BITS_ROOM], symbols[SLICE_MAX_ROWS];
    BitWriter bits = {room};
    if (packing.method == METHOD_FIXED) {
        for (size_t i = 0; i < count; i++)
            put_bits(&bits, codes[i], packing.width);
    } else if (packing.width == MAX_PRECISION) {
        /* At this precision each code is its own symbol. */
        for (size_t i = 0; i < count; i++)
            symbols[i] = (uint8_t)codes[i];
    } else {
        for (size_t i = 0; i < count; i++) {
            symbols[i] = (uint8_t)code_symbol(codes[i], packing.width);
            put_bits(&bits, codes[i], code_low_bits(codes[i], packing.width));
        }
    }
    if (packing.method != METHOD_FIXED)
        writer_put_symbols(writer, (Span){symbols, count});
    writer_put_bits(writer, (Span){room, (size_t)(bits.at - room) + (bits.pending_bits > 0)});
}

static bool read_fixed(Reader *reader, unsigned width, uint64_t *codes, size_t count)
{
    Span bits;
    if (!reader_take_bits(reader, (count * width + 7) / 8, &bits))
        return false;
    for (size_t i = 0; i < count; i++)
        codes[i] = get_bits(bits.bytes, i * width, width);
    return true;
}

static bool read_symbols(Reader *reader, unsigned precision, uint64_t *codes, size_t count)
{
    uint8_t symbols[SLICE_MAX_ROWS], widths[SLICE_MAX_ROWS];
    if (precision < MIN_PRECISION || precision > MAX_PRECISION || !reader_take_symbols(reader, symbols, count))
        return false;
    uint32_t bit_count = 0;
    for (size_t i = 0; i < count; i++) {
        widths[i] = (uint8_t)symbol_low_bits(symbols[i], precision);
        bit_count += widths[i];
    }
    if (bit_count == 0) {
        for (size_t i = 0; i < count; i++)
            codes[i] = symbols[i];
        return true;
    }
    Span bits;
    if (!reader_take_bits(reader, (bit_count + 7) / 8, &bits))
        return false;
    for (size_t i = 0, position = 0; i < count; position += widths[i++])
        codes[i] = symbol_least_code(symbols[i], precision) | get_bits(bits.bytes, position, widths[i]);
    return true;
}

bool packing_read(Reader *reader, uint64_t *numbers, size_t count)
{
    if (count == 0)
        return true;
    size_t method, width;
    uint64_t base, step;
    if (!wire_take_size(&reader->head, METHOD_FOLDED, &method) || !wire_take_varint(&reader->head, &base))
        return false;
    base = unzigzag(base);
    if (method == METHOD_CONSTANT) {
        for (size_t i = 0; i < count; i++)
            numbers[i] = base;
        return true;
    }
    if (!wire_take_varint(&reader->head, &step) || !wire_take_size(&reader->head, 64, &width)
        || !(method == METHOD_FIXED ? read_fixed : read_symbols)(reader, (unsigned)width, numbers, count))
        return false;
    for (size_t i = 0; i < count; i++)
        numbers[i] = base + step * (method == METHOD_FOLDED ? unzigzag(numbers[i]) : numbers[i]);
    return true;
}
