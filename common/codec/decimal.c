#include "common/codec/decimal.h"

/*
 * A binary numeric is four 16-bit fields, then digits in base 10,000 with no zeros at either end. The fields are
 * the number of digits, the power of the first, the sign, and the places shown.
 */
enum {
    HEADER_BYTES = 8,
    BASE = 10000,
    BASE_PLACES = 4,
    MAX_DIGITS = 6,
    SIGN_NEGATIVE = 0x4000,
    MAX_TEXT_BYTES = 24,
};

const uint64_t POWERS_OF_TEN[DECIMAL_MAX_PLACES + 1] = {
    1,
    10,
    100,
    1000,
    10000,
    100000,
    1000000,
    10000000,
    100000000,
    1000000000,
    10000000000,
    100000000000,
    1000000000000,
    10000000000000,
    100000000000000,
    1000000000000000,
    10000000000000000,
    100000000000000000,
    1000000000000000000,
};

static bool is_negative(Decimal decimal)
{
    return decimal.number >> 63;
}

static uint64_t magnitude_of(Decimal decimal)
{
    return is_negative(decimal) ? -decimal.number : decimal.number;
}

size_t decimal_least_places(Decimal decimal)
{
    size_t places = decimal.scale;
    for (uint64_t rest = magnitude_of(decimal); places && rest % 10 == 0; rest /= 10)
        places--;
    return places;
}

/* Sets the number to `digits` times ten to the `power`, if that is a whole number that fits and is not minus zero. */
static bool set_number(Decimal *decimal, bool negative, uint64_t digits, int power)
{
    for (; power < 0 && digits && digits % 10 == 0; power++)
        digits /= 10;
    uint64_t magnitude;
    if (power < 0 || power > DECIMAL_MAX_PLACES || __builtin_mul_overflow(digits, POWERS_OF_TEN[power], &magnitude)
        || magnitude > INT64_MAX || (negative && magnitude == 0))
        return false;
    decimal->number = negative ? -magnitude : magnitude;
    return true;
}

bool decimal_parse_binary(Span value, Decimal *decimal)
{
    if (value.size < HEADER_BYTES)
        return false;
    uint64_t header = big_endian_load(value.bytes, HEADER_BYTES), digits = 0;
    size_t count = (uint16_t)(header >> 48), sign = (uint16_t)(header >> 16);
    int weight = (int16_t)(header >> 32);
    decimal->places = (uint16_t)header;
    if (value.size != HEADER_BYTES + 2 * count || (sign && sign != SIGN_NEGATIVE)
        || decimal->places > DECIMAL_MAX_PLACES)
        return false;
    if (count == 0)
        return weight == 0 && set_number(decimal, sign, 0, 0);

    for (size_t i = 0; i < count; i++) {
        uint64_t digit = big_endian_load(value.bytes + HEADER_BYTES + 2 * i, 2);
        if (digit >= BASE || (digit == 0 && (i == 0 || i == count - 1)) || digits >= UINT64_MAX / BASE)
            return false;
        digits = digits * BASE + digit;
    }
    return set_number(decimal, sign, digits, BASE_PLACES * (weight + 1 - (int)count) + (int)decimal->scale);
}

bool decimal_print_binary(Reader *reader, Decimal decimal, Span *value)
{
    /* The digits, lowest first. The lowest holds the places left over from whole digits, and is 0 if none are. */
    uint64_t digits[MAX_DIGITS], magnitude = magnitude_of(decimal);
    size_t odd_places = decimal.scale % BASE_PLACES, end = 0;
    /* Constant divisors become multiplications. */
    uint64_t rest = odd_places == 0 ? magnitude
        : odd_places == 1           ? magnitude / 10
        : odd_places == 2           ? magnitude / 100
                                    : magnitude / 1000;
    digits[end++] = (magnitude - rest * POWERS_OF_TEN[odd_places]) * POWERS_OF_TEN[BASE_PLACES - odd_places];
    size_t start = digits[0] == 0;
    for (; rest; rest /= BASE)
        digits[end++] = rest % BASE;
    while (start < end && digits[start] == 0)
        start++;

    size_t count = end - start;
    uint16_t weight = count ? (uint16_t)(end - 2 - decimal.scale / BASE_PLACES) : 0;
    uint64_t sign = is_negative(decimal) ? SIGN_NEGATIVE : 0;
    uint8_t *bytes = reader_room(reader, HEADER_BYTES + 2 * count);
    if (!bytes)
        return false;
    big_endian_store(bytes, HEADER_BYTES, (uint64_t)count << 48 | (uint64_t)weight << 32 | sign << 16 | decimal.places);
    for (size_t i = 0; i < count; i++)
        big_endian_store(bytes + HEADER_BYTES + 2 * i, 2, digits[end - 1 - i]);
    *value = (Span){bytes, HEADER_BYTES + 2 * count};
    return true;
}

bool decimal_parse_text(Span value, Decimal *decimal)
{
    bool negative = value.size && value.bytes[0] == '-';
    size_t start = negative, point = value.size;
    if (value.size - start > DECIMAL_MAX_PLACES + 1)
        return false;
    uint64_t digits = 0;
    for (size_t i = start; i < value.size; i++) {
        if (g_ascii_isdigit(value.bytes[i]))
            digits = digits * 10 + (value.bytes[i] - (unsigned)'0');
        else if (value.bytes[i] == '.' && point == value.size && i + 1 < value.size)
            point = i;
        else
            return false;
    }
    if (point == start || (value.bytes[start] == '0' && point > start + 1))
        return false;
    decimal->places = point < value.size ? value.size - point - 1 : 0;
    return decimal->places <= decimal->scale
        && set_number(decimal, negative, digits, (int)(decimal->scale - decimal->places));
}

bool decimal_print_text(Reader *reader, Decimal decimal, Span *value)
{
    if (decimal.places > decimal.scale)
        return false;
    uint8_t text[MAX_TEXT_BYTES];
    size_t start = sizeof text;
    uint64_t rest = magnitude_of(decimal) / POWERS_OF_TEN[decimal.scale - decimal.places];
    for (size_t printed = 0; rest || printed <= decimal.places; printed++, rest /= 10) {
        if (printed && printed == decimal.places)
            text[--start] = '.';
        text[--start] = (uint8_t)('0' + rest % 10);
    }
    if (is_negative(decimal))
        text[--start] = '-';

    uint8_t *bytes = reader_room(reader, sizeof text - start);
    if (!bytes)
        return false;
    *value = (Span){memcpy(bytes, text + start, sizeof text - start), sizeof text - start};
    return true;
}
