#include "common/codec/shape.h"

#include <math.h>

#include "common/codec/decimal.h"

enum {
    FLOAT4_OID = 700,
    FLOAT8_OID = 701,
    NUMERIC_OID = 1700,
    SAMPLE_COUNT = 256,
    /* A misfit costs about as much as this many more places on one value. */
    MISFIT_PLACES = 24,
};

/* Constant sizes let the compiler use one load or store. */
static inline uint64_t parse_integer(Span value)
{
    switch (value.size) {
    case 1:
        return value.bytes[0];
    case 2:
        return (uint64_t)(int16_t)big_endian_load(value.bytes, 2);
    case 4:
        return (uint64_t)(int32_t)big_endian_load(value.bytes, 4);
    default:
        return big_endian_load(value.bytes, 8);
    }
}

typedef union {
    float value;
    int32_t bits;
} Float4;

typedef union {
    double value;
    uint64_t bits;
} Float8;

/* IEEE 754 rounds a division correctly, so both sites get the same bits. */
static uint64_t float_bits(const Shape *shape, uint64_t number)
{
    double value = (double)(int64_t)number / (double)POWERS_OF_TEN[shape->scale];
    return shape->size == 4 ? (uint64_t)(Float4){(float)value}.bits : (Float8){value}.bits;
}

static bool parse_float(const Shape *shape, Span value, uint64_t *number)
{
    uint64_t bits = parse_integer(value);
    double scaled = shape->size == 4 ? (Float4){.bits = (int32_t)bits}.value : (Float8){.bits = bits}.value;
    scaled *= (double)POWERS_OF_TEN[shape->scale];
    /* With more digits than the float has bits, every value would fit and none would gain. */
    if (!(fabs(scaled) < (shape->size == 4 ? 0x1p24 : 0x1p50)))
        return false;
    *number = (uint64_t)(int64_t)(scaled + copysign(0.5, scaled));
    return float_bits(shape, *number) == bits;
}

static bool parse_digits(const Shape *shape, Span value, uint64_t *number)
{
    *number = 0;
    for (size_t i = 0; i < shape->size; i++) {
        if (shape->pattern[i] == '0' && g_ascii_isdigit(value.bytes[i]))
            *number = *number * 10 + (value.bytes[i] - (unsigned)'0');
        else if (shape->pattern[i] != value.bytes[i])
            return false;
    }
    return true;
}

static void print_digits(const Shape *shape, uint64_t number, uint8_t *bytes)
{
    for (size_t i = shape->size; i--;) {
        bytes[i] = shape->pattern[i];
        if (bytes[i] == '0') {
            bytes[i] = (uint8_t)('0' + number % 10);
            number /= 10;
        }
    }
}

static bool has_places(const Shape *shape)
{
    return shape->kind == SHAPE_NUMERIC || shape->kind == SHAPE_DECIMAL;
}

static uint64_t parse_decimal(const Shape *shape, Span value, uint64_t *number)
{
    Decimal decimal = {.scale = shape->scale};
    if (!(shape->kind == SHAPE_NUMERIC ? decimal_parse_binary : decimal_parse_text)(value, &decimal))
        return STYLE_MISFIT;
    *number = decimal.number;
    return shape->trims && decimal.places == decimal_least_places(decimal) ? STYLE_USUAL
                                                                           : STYLE_PLACES + decimal.places;
}

static bool print_decimal(Reader *reader, const Shape *shape, uint64_t number, uint64_t style, Span *value)
{
    Decimal decimal = {number, shape->scale};
    if (style > STYLE_PLACES + DECIMAL_MAX_PLACES)
        return false;
    decimal.places = style == STYLE_USUAL ? decimal_least_places(decimal) : (size_t)style - STYLE_PLACES;
    return (shape->kind == SHAPE_NUMERIC ? decimal_print_binary : decimal_print_text)(reader, decimal, value);
}

static inline bool parse_sized(const Shape *shape, Span value, uint64_t *number)
{
    if (value.size != shape->size)
        return false;
    if (shape->kind != SHAPE_INTEGER)
        return (shape->kind == SHAPE_FLOAT ? parse_float : parse_digits)(shape, value, number);
    *number = parse_integer(value);
    return true;
}

void shape_parse(const Shape *shape, const Span *values, size_t count, uint64_t *styles, uint64_t *numbers)
{
    const Shape known = *shape; /* No store can change this, so the compiler makes a loop for each kind. */
    for (size_t i = 0; i < count; i++) {
        uint64_t style = has_places(&known)           ? parse_decimal(&known, values[i], numbers)
            : parse_sized(&known, values[i], numbers) ? STYLE_USUAL
                                                      : STYLE_MISFIT;
        styles[i] = style;
        numbers += style != STYLE_MISFIT;
    }
}

bool shape_print(Reader *reader, const Shape *shape, const uint64_t *styles, const uint64_t *numbers, size_t count,
                 Span *values)
{
    if (has_places(shape)) {
        for (size_t i = 0; i < count; i++) {
            if (styles[i] != STYLE_MISFIT && !print_decimal(reader, shape, *numbers++, styles[i], &values[i]))
                return false;
        }
        return true;
    }
    const Shape known = *shape;
    size_t fitting = 0;
    for (size_t i = 0; i < count; i++)
        fitting += styles[i] != STYLE_MISFIT;
    uint8_t *bytes = reader_room(reader, fitting * known.size);
    for (size_t i = 0; bytes && i < count; i++) {
        if (styles[i] == STYLE_MISFIT)
            continue;
        uint64_t number = *numbers++;
        if (known.kind == SHAPE_DIGITS)
            print_digits(&known, number, bytes);
        else
            big_endian_store(
                bytes, 8, (known.kind == SHAPE_FLOAT ? float_bits(&known, number) : number) << (64 - 8 * known.size));
        values[i] = (Span){bytes, known.size};
        bytes += known.size;
    }
    return bytes != NULL;
}

static bool is_valid(const Shape *shape)
{
    size_t size = shape->size;
    if (shape->kind == SHAPE_INTEGER)
        return size == 1 || size == 2 || size == 4 || size == 8;
    return shape->kind != SHAPE_FLOAT || size == 4 || size == 8;
}

void shape_write(Writer *writer, const Shape *shape)
{
    wire_put_varint(writer->head, shape->kind);
    wire_put_varint(writer->head, shape->size);
    wire_put_varint(writer->head, shape->scale);
    if (shape->kind == SHAPE_DIGITS)
        wire_put(writer->head, (Span){shape->pattern, shape->size});
}

bool shape_read(Reader *reader, Shape *shape)
{
    size_t kind;
    Span pattern;
    if (!wire_take_size(&reader->head, SHAPE_DIGITS, &kind)
        || !wire_take_size(&reader->head, SHAPE_MAX_PATTERN, &shape->size)
        || !wire_take_size(&reader->head, DECIMAL_MAX_PLACES, &shape->scale)
        || !wire_take(&reader->head, kind == SHAPE_DIGITS ? shape->size : 0, &pattern))
        return false;
    shape->kind = (ShapeKind)kind;
    memcpy(shape->pattern, pattern.bytes, pattern.size);
    return is_valid(shape);
}

typedef struct {
    Span values[SAMPLE_COUNT];
    size_t count;
} Sample;

/* Counts the misfits, and notes whether the other values show different numbers of places. */
static size_t count_misfits(const Sample *sample, Shape *shape)
{
    size_t misfits = 0;
    uint64_t styles[SAMPLE_COUNT], numbers[SAMPLE_COUNT], seen = 0;
    shape->trims = false;
    shape_parse(shape, sample->values, sample->count, styles, numbers);
    for (size_t i = 0; i < sample->count; i++) {
        misfits += styles[i] == STYLE_MISFIT;
        seen |= (uint64_t)(styles[i] != STYLE_MISFIT) << styles[i];
    }
    shape->trims = seen & (seen - 1);
    return misfits;
}

/* Whether the sample fits `candidate` at some scale. If so, `shape` is set to it at the cheapest. */
static bool fits(const Sample *sample, Shape candidate, Shape *shape)
{
    bool scaled = has_places(&candidate) || candidate.kind == SHAPE_FLOAT;
    size_t least_cost = SIZE_MAX;
    if (!is_valid(&candidate))
        return false;
    for (; candidate.scale <= (scaled ? DECIMAL_MAX_PLACES : 0); candidate.scale++) {
        size_t cost = candidate.scale * sample->count;
        if (cost >= least_cost)
            break;
        size_t misfits = count_misfits(sample, &candidate);
        cost += misfits * MISFIT_PLACES;
        if (misfits <= sample->count / 8 && cost < least_cost) {
            least_cost = cost;
            *shape = candidate;
        }
    }
    return least_cost != SIZE_MAX;
}

static bool make_pattern(Span value, Shape *shape)
{
    size_t digits = 0;
    *shape = (Shape){SHAPE_DIGITS, value.size};
    for (size_t i = 0; i < value.size && value.size <= SHAPE_MAX_PATTERN; i++) {
        shape->pattern[i] = g_ascii_isdigit(value.bytes[i]) ? '0' : value.bytes[i];
        digits += shape->pattern[i] == '0';
    }
    return digits && digits <= DECIMAL_MAX_PLACES;
}

bool shape_find(const Span *values, size_t count, uint32_t type, Shape *shape)
{
    Sample sample;
    sample.count = MIN(count, (size_t)SAMPLE_COUNT);
    size_t numerals = 0;
    for (size_t i = 0; i < sample.count; i++) {
        Span value = sample.values[i] = values[i * count / sample.count];
        numerals += value.size && g_ascii_isdigit(value.bytes[value.size - 1]);
    }
    Span typical = values[count / 2];
    bool is_float = type == FLOAT4_OID || type == FLOAT8_OID;
    Shape digits;
    return (numerals > sample.count / 2 && fits(&sample, (Shape){SHAPE_DECIMAL}, shape))
        || (is_float && fits(&sample, (Shape){SHAPE_FLOAT, typical.size}, shape))
        || (type == NUMERIC_OID && fits(&sample, (Shape){SHAPE_NUMERIC}, shape))
        || (make_pattern(typical, &digits) && fits(&sample, digits, shape))
        || fits(&sample, (Shape){SHAPE_INTEGER, typical.size}, shape);
}
