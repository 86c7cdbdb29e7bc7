#include "common/codec/column.h"

#include "common/codec/lists.h"
#include "common/codec/strings.h"

void column_state_clear(ColumnState *state)
{
    dictionary_clear(&state->dictionary);
    vocabulary_clear(&state->vocabulary);
}

size_t column_state_size(const ColumnState *state)
{
    return dictionary_size(&state->dictionary) + vocabulary_size(&state->vocabulary);
}

void column_gather(const Slice *slice, size_t column, Present *present)
{
    const Span *values = slice->values + column * slice->row_count;
    size_t count = 0;
    for (size_t row = 0; row < slice->row_count; row++) {
        present->values[count] = values[row];
        present->rows[count] = (uint16_t)row;
        count += values[row].bytes != NULL;
    }
    present->column = column;
    present->count = count;
}

const Span *column_models(const Slice *slice, const Present *present, size_t model, Span *models)
{
    if (model == present->column)
        return NULL;
    for (size_t i = 0; i < present->count; i++)
        models[i] = slice->values[model * slice->row_count + present->rows[i]];
    return models;
}

void column_parse(const Present *present, const Shape *shape, Parsed *parsed)
{
    size_t count = 0, misfit_count = 0;
    for (size_t i = 0; i < present->count; i++) {
        parsed->styles[i] = shape_parse(shape, present->values[i], &parsed->numbers[count]);
        if (parsed->styles[i] == STYLE_MISFIT)
            parsed->misfits[misfit_count++] = present->values[i];
        else
            parsed->rows[count++] = present->rows[i];
    }
    parsed->count = count;
    parsed->misfit_count = misfit_count;
}

static void clear_numbers(Slice *slice, size_t column)
{
    memset(slice->numbers + column * slice->row_count, 0, slice->row_count * sizeof *slice->numbers);
}

static void publish_numbers(Slice *slice, const Place *place, const uint64_t *numbers)
{
    uint64_t *column = slice->numbers + place->column * slice->row_count;
    for (size_t i = 0; i < place->count; i++)
        column[place->rows[i]] = numbers[i];
}

static bool write_numbers(Writer *writer, Slice *slice, const Present *present, const Plan *plan)
{
    Parsed parsed;
    column_parse(present, &plan->shape, &parsed);
    Place place = column_place(slice, present->column, parsed.rows, parsed.count);
    shape_write(writer, &plan->shape);
    integers_write(writer, parsed.styles, present->count);
    strings_write(writer, parsed.misfits, parsed.misfit_count);
    predict_write(writer, plan->predictor, &place, parsed.numbers);
    publish_numbers(slice, &place, parsed.numbers);
    return parsed.misfit_count <= present->count / 4;
}

static bool read_numbers(Reader *reader, Slice *slice, Present *present)
{
    Shape shape;
    Parsed parsed;
    if (!shape_read(reader, &shape) || !integers_read(reader, parsed.styles, present->count))
        return false;
    size_t count = 0;
    for (size_t i = 0; i < present->count; i++) {
        parsed.rows[count] = present->rows[i];
        count += parsed.styles[i] != STYLE_MISFIT;
    }
    Place place = column_place(slice, present->column, parsed.rows, count);
    if (!strings_read(reader, parsed.misfits, present->count - count) || !predict_read(reader, &place, parsed.numbers))
        return false;
    publish_numbers(slice, &place, parsed.numbers);

    for (size_t i = 0, number = 0, misfit = 0; i < present->count; i++) {
        if (parsed.styles[i] == STYLE_MISFIT)
            present->values[i] = parsed.misfits[misfit++];
        else if (!shape_print(reader, &shape, parsed.numbers[number++], parsed.styles[i], &present->values[i]))
            return false;
    }
    return true;
}

static void write_codes(Writer *writer, Slice *slice, const Present *present, const Plan *plan, Dictionary *dictionary)
{
    uint64_t codes[SLICE_MAX_ROWS], numbers[SLICE_MAX_ROWS];
    Place place = column_place(slice, present->column, present->rows, present->count);
    dictionary_write(writer, dictionary, present->values, present->count, codes, numbers);
    predict_write(writer, plan->predictor, &place, codes);
    publish_numbers(slice, &place, numbers);
}

static bool read_codes(Reader *reader, Slice *slice, Present *present, Dictionary *dictionary)
{
    uint64_t codes[SLICE_MAX_ROWS];
    Place place = column_place(slice, present->column, present->rows, present->count);
    if (!dictionary_read(reader, dictionary, present->count) || !predict_read(reader, &place, codes)
        || !dictionary_look_up(dictionary, codes, present->count, present->values))
        return false;
    publish_numbers(slice, &place, codes);
    return true;
}

static void write_affixes(Writer *writer, const Slice *slice, const Present *present, size_t model)
{
    Span models[SLICE_MAX_ROWS];
    wire_put_varint(writer->head, model);
    affixes_write(writer, present->values, column_models(slice, present, model, models), present->count);
}

static bool read_affixes(Reader *reader, const Slice *slice, Present *present)
{
    Span models[SLICE_MAX_ROWS];
    size_t model;
    return wire_take_size(&reader->head, present->column, &model)
        && affixes_read(reader, present->values, column_models(slice, present, model, models), present->count);
}

bool column_write(Writer *writer, Slice *slice, const Present *present, const Plan *plan, ColumnState *state)
{
    bool has_value[SLICE_MAX_ROWS];
    for (size_t row = 0; row < slice->row_count; row++)
        has_value[row] = slice->values[present->column * slice->row_count + row].bytes != NULL;
    flags_write(writer, has_value, slice->row_count);
    clear_numbers(slice, present->column);
    if (present->count == 0)
        return true;

    Form form = plan->form == FORM_PLANES && !planes_suit(present->values, present->count) ? FORM_STRINGS : plan->form;
    wire_put_varint(writer->head, form);
    switch (form) {
    case FORM_STRINGS:
        strings_write(writer, present->values, present->count);
        break;
    case FORM_PLANES:
        planes_write(writer, present->values, present->count);
        break;
    case FORM_AFFIXES:
        write_affixes(writer, slice, present, plan->model);
        break;
    case FORM_WORDS:
        words_write(writer, &state->vocabulary, present->values, present->count);
        break;
    case FORM_DICTIONARY:
        write_codes(writer, slice, present, plan, &state->dictionary);
        break;
    case FORM_NUMBERS:
        return write_numbers(writer, slice, present, plan);
    }
    return true;
}

static bool read_present(Reader *reader, Slice *slice, Present *present, ColumnState *state)
{
    size_t form;
    if (!wire_take_size(&reader->head, FORM_NUMBERS, &form))
        return false;
    switch ((Form)form) {
    case FORM_STRINGS:
        return strings_read(reader, present->values, present->count);
    case FORM_PLANES:
        return planes_read(reader, present->values, present->count);
    case FORM_AFFIXES:
        return read_affixes(reader, slice, present);
    case FORM_WORDS:
        return words_read(reader, &state->vocabulary, present->values, present->count);
    case FORM_DICTIONARY:
        return read_codes(reader, slice, present, &state->dictionary);
    case FORM_NUMBERS:
        return read_numbers(reader, slice, present);
    }
    return false;
}

bool column_read(Reader *reader, Slice *slice, size_t column, ColumnState *state)
{
    bool has_value[SLICE_MAX_ROWS];
    Present present;
    present.column = column;
    if (!flags_read(reader, has_value, slice->row_count, &present.count))
        return false;
    for (size_t row = 0, i = 0; row < slice->row_count; row++) {
        present.rows[i] = (uint16_t)row;
        i += has_value[row];
    }
    clear_numbers(slice, column);
    if (present.count && !read_present(reader, slice, &present, state))
        return false;

    Span *values = slice->values + column * slice->row_count;
    for (size_t row = 0, i = 0; row < slice->row_count; row++)
        values[row] = has_value[row] ? present.values[i++] : (Span){0};
    return true;
}
