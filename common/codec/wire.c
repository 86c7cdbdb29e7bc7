#include "common/codec/wire.h"

#include "common/codec/batch.h"

uint8_t *wire_extend(GString *out, size_t size)
{
    size_t start = out->len;
    if (start + size + SLACK_BYTES > out->allocated_len) {
        out->allocated_len = MAX(start + size + SLACK_BYTES, MIN(2 * out->allocated_len, (size_t)BATCH_MAX_BYTES));
        out->str = g_realloc(out->str, out->allocated_len);
    }
    out->len += size;
    out->str[out->len] = '\0';
    return (uint8_t *)out->str + start;
}

void wire_put(GString *out, Span bytes)
{
    uint8_t *at = wire_extend(out, bytes.size);
    if (bytes.size)
        memcpy(at, bytes.bytes, bytes.size);
}

void wire_put_varint(GString *out, uint64_t number)
{
    for (; number >= 0x80; number >>= 7)
        *wire_extend(out, 1) = (uint8_t)(number | 0x80);
    *wire_extend(out, 1) = (uint8_t)number;
}

bool wire_take(Span *in, size_t size, Span *bytes)
{
    if (size > in->size)
        return false;
    *bytes = (Span){in->bytes, size};
    *in = (Span){in->bytes + size, in->size - size};
    return true;
}

bool wire_take_varint(Span *in, uint64_t *number)
{
    *number = 0;
    Span next;
    for (unsigned shift = 0; shift < 64 && wire_take(in, 1, &next); shift += 7) {
        *number |= (uint64_t)(next.bytes[0] & 0x7f) << shift;
        if (next.bytes[0] < 0x80)
            return true;
    }
    return false;
}

bool wire_take_size(Span *in, size_t max, size_t *size)
{
    uint64_t number;
    if (!wire_take_varint(in, &number) || number > max)
        return false;
    *size = (size_t)number;
    return true;
}
