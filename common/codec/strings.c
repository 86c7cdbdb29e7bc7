#include "common/codec/strings.h"

#include "common/codec/lists.h"

enum {
    MAX_PLANES = 64,
    /* zstd matches a value together with its end, so a mark in the text beats a list of sizes. */
    END_MARK = 0,
};

/* Values of the least size lose their trailing blanks, and the reader pads whatever is shorter than that. */
static Span without_padding(Span value, size_t width)
{
    if (value.size == width) {
        while (value.size && value.bytes[value.size - 1] == ' ')
            value.size--;
    }
    return value;
}

static bool pad(Reader *reader, Span *value, size_t width)
{
    uint8_t *bytes = reader_room(reader, width);
    if (!bytes)
        return false;
    memcpy(bytes, value->bytes, value->size);
    memset(bytes + value->size, ' ', width - value->size);
    *value = (Span){bytes, width};
    return true;
}

void strings_write(Writer *writer, const Span *values, size_t count)
{
    if (count == 0)
        return;
    size_t width = SIZE_MAX, total = 0, padding = 0;
    bool marked = true;
    for (size_t i = 0; i < count; i++) {
        width = MIN(width, values[i].size);
        total += values[i].size;
        marked = marked && !memchr(values[i].bytes, END_MARK, values[i].size);
    }
    for (size_t i = 0; i < count; i++)
        padding += values[i].size - without_padding(values[i], width).size;
    if (padding < count) {
        marked = marked && total != width * count;
        width = padding = 0;
    }

    uint64_t sizes[SLICE_MAX_ROWS];
    size_t start = writer->text->len;
    uint8_t *at = wire_extend(writer->text, total - padding + (marked ? count : 0));
    for (size_t i = 0; i < count; i++) {
        Span value = without_padding(values[i], width);
        sizes[i] = value.size;
        at = span_copy(at, value);
        if (marked)
            *at++ = END_MARK;
    }
    wire_put_varint(writer->head, width << 1 | marked);
    writer_end_text(writer, start);
    if (!marked)
        integers_write(writer, sizes, count);
}

static bool take_marked(Span *text, Span *value)
{
    const uint8_t *end = memchr(text->bytes, END_MARK, text->size);
    if (!end || !wire_take(text, (size_t)(end - text->bytes) + 1, value))
        return false;
    value->size--;
    return true;
}

bool strings_read(Reader *reader, Span *values, size_t count)
{
    if (count == 0)
        return true;
    size_t tag;
    Span text;
    uint64_t sizes[SLICE_MAX_ROWS];
    if (!wire_take_size(&reader->head, SIZE_MAX, &tag) || !reader_take_text(reader, &text))
        return false;
    bool marked = tag & 1;
    size_t width = tag >> 1;
    if (!marked && !integers_read(reader, sizes, count))
        return false;
    for (size_t i = 0; i < count; i++) {
        if (!(marked ? take_marked(&text, &values[i]) : wire_take(&text, (size_t)sizes[i], &values[i]))
            || (values[i].size < width && !pad(reader, &values[i], width)))
            return false;
    }
    return text.size == 0;
}

bool planes_suit(const Span *values, size_t count)
{
    if (count < STREAM_MIN_SYMBOLS || values[0].size > MAX_PLANES)
        return false;
    for (size_t i = 1; i < count; i++) {
        if (values[i].size != values[0].size)
            return false;
    }
    return true;
}

void planes_write(Writer *writer, const Span *values, size_t count)
{
    uint64_t plane[SLICE_MAX_ROWS];
    wire_put_varint(writer->head, values[0].size);
    for (size_t at = 0; at < values[0].size; at++) {
        for (size_t i = 0; i < count; i++)
            plane[i] = values[i].bytes[at];
        integers_write(writer, plane, count);
    }
}

bool planes_read(Reader *reader, Span *values, size_t count)
{
    size_t size;
    if (!wire_take_size(&reader->head, MAX_PLANES, &size))
        return false;
    uint8_t *bytes = reader_room(reader, size * count);
    if (!bytes)
        return false;
    uint64_t plane[SLICE_MAX_ROWS];
    for (size_t at = 0; at < size; at++) {
        if (!integers_read(reader, plane, count))
            return false;
        for (size_t i = 0; i < count; i++)
            bytes[i * size + at] = (uint8_t)plane[i];
    }
    for (size_t i = 0; i < count; i++)
        values[i] = (Span){bytes + i * size, size};
    return true;
}

/* The values that are not simply their models. */
typedef struct {
    bool differs[SLICE_MAX_ROWS];
    uint64_t prefixes[SLICE_MAX_ROWS], suffixes[SLICE_MAX_ROWS];
    Span middles[SLICE_MAX_ROWS];
    size_t count;
} Edits;

static Span model_of(const Span *values, const Span *models, size_t i)
{
    static const uint8_t NOTHING[SLACK_BYTES];
    Span model = models ? models[i] : i ? values[i - 1] : (Span){0};
    return model.bytes ? model : (Span){NOTHING, 0};
}

static size_t common_prefix(Span a, Span b)
{
    size_t size = 0, most = MIN(a.size, b.size);
    while (size < most && a.bytes[size] == b.bytes[size])
        size++;
    return size;
}

static size_t common_suffix(Span a, Span b, size_t prefix)
{
    size_t size = 0, most = MIN(a.size, b.size) - prefix;
    while (size < most && a.bytes[a.size - 1 - size] == b.bytes[b.size - 1 - size])
        size++;
    return size;
}

size_t affixes_shared(Span value, Span model)
{
    size_t prefix = common_prefix(value, model);
    return prefix + common_suffix(value, model, prefix);
}

void affixes_write(Writer *writer, const Span *values, const Span *models, size_t count)
{
    Edits edits;
    edits.count = 0;
    for (size_t i = 0; i < count; i++) {
        Span value = values[i], model = model_of(values, models, i);
        edits.differs[i] = !span_equal(value, model);
        if (!edits.differs[i])
            continue;
        size_t prefix = common_prefix(value, model), suffix = common_suffix(value, model, prefix);
        edits.prefixes[edits.count] = prefix;
        edits.suffixes[edits.count] = suffix;
        edits.middles[edits.count++] = (Span){value.bytes + prefix, value.size - prefix - suffix};
    }
    flags_write(writer, edits.differs, count);
    integers_write(writer, edits.prefixes, edits.count);
    integers_write(writer, edits.suffixes, edits.count);
    strings_write(writer, edits.middles, edits.count);
}

bool affixes_read(Reader *reader, Span *values, const Span *models, size_t count)
{
    Edits edits;
    if (!flags_read(reader, edits.differs, count, &edits.count) || !integers_read(reader, edits.prefixes, edits.count)
        || !integers_read(reader, edits.suffixes, edits.count) || !strings_read(reader, edits.middles, edits.count))
        return false;
    for (size_t i = 0, edit = 0; i < count; i++) {
        Span model = values[i] = model_of(values, models, i);
        if (!edits.differs[i])
            continue;
        uint64_t prefix = edits.prefixes[edit], suffix = edits.suffixes[edit];
        Span middle = edits.middles[edit++];
        if (prefix > model.size || suffix > model.size - prefix)
            return false;
        size_t size = (size_t)(prefix + middle.size + suffix);
        uint8_t *at = reader_room(reader, size);
        if (!at)
            return false;
        values[i] = (Span){at, size};
        at = mempcpy(at, model.bytes, (size_t)prefix);
        at = mempcpy(at, middle.bytes, middle.size);
        memcpy(at, model.bytes + model.size - suffix, (size_t)suffix);
    }
    return true;
}
