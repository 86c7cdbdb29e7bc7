#include "common/codec/column.h"

#include "common/codec/lists.h"
#include "common/codec/packing.h"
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

/* Fills in the rows and says where the values are, given which rows have one and how many. */
static void lay_out(const Slice *slice, Present *present)
{
    uint16_t row_count = (uint16_t)slice->row_count;
    if (present->count == row_count) {
        present->values = slice->values + present->column * row_count;
        for (uint16_t row = 0; row < row_count; row++)
            present->rows[row] = row;
        return;
    }
    present->values = present->gathered;
    for (size_t row = 0, i = 0; row < row_count; row++) {
        present->rows[i] = (uint16_t)row;
        i += present->has_value[row];
    }
}

void column_gather(const Slice *slice, size_t column, Present *present)
{
    const Span *values = slice->values + column * slice->row_count;
    size_t count = 0, row_count = slice->row_count;
    for (size_t row = 0; row < row_count; row++) {
        present->has_value[row] = values[row].bytes != NULL;
        count += values[row].bytes != NULL;
    }
    present->column = column;
    present->count = count;
    lay_out(slice, present);
    for (size_t i = 0; count < row_count && i < count; i++)
        present->gathered[i] = values[present->rows[i]];
}

const Span *column_models(const Slice *slice, const Present *present, size_t model, Span *models)
{
    if (model == present->column)
        return NULL;
    for (size_t i = 0; i < present->count; i++)
        models[i] = slice->values[model * slice->row_count + present->rows[i]];
    return models;
}

/* Finds the rows of the values that are no misfits. */
static void find_fitting(const Present *present, Parsed *parsed)
{
    parsed->count = present->count;
    memcpy(parsed->rows, present->rows, present->count * sizeof *present->rows);
    if (present->count == 0
        || (parsed->styles[0] != STYLE_MISFIT && packing_is_constant(parsed->styles, present->count)))
        return;
    size_t count = 0;
    for (size_t i = 0; i < present->count; i++) {
        parsed->rows[count] = present->rows[i];
        count += parsed->styles[i] != STYLE_MISFIT;
    }
    parsed->count = count;
}

void column_parse(const Present *present, const Shape *shape, Parsed *parsed)
{
    shape_parse(shape, present->values, present->count, parsed->styles, parsed->numbers);
    find_fitting(present, parsed);
    parsed->misfit_count = present->count - parsed->count;
    for (size_t i = 0, misfit = 0; misfit < parsed->misfit_count; i++) {
        parsed->misfits[misfit] = present->values[i];
        misfit += parsed->styles[i] == STYLE_MISFIT;
    }
}

static void clear_numbers(Slice *slice, size_t column)
{
    memset(slice->numbers + column * slice->row_count, 0, slice->row_count * sizeof *slice->numbers);
}

static void publish_numbers(Slice *slice, const Place *place, const uint64_t *numbers)
{
    uint64_t *column = slice->numbers + place->column * slice->row_count;
    size_t count = place->count;
    if (count == slice->row_count)
        memcpy(column, numbers, count * sizeof *numbers);
    for (size_t i = 0; count < slice->row_count && i < count; i++)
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
    find_fitting(present, &parsed);
    parsed.misfit_count = present->count - parsed.count;
    Place place = column_place(slice, present->column, parsed.rows, parsed.count);
    if (!strings_read(reader, parsed.misfits, parsed.misfit_count) || !predict_read(reader, &place, parsed.numbers)
        || !shape_print(reader, &shape, parsed.styles, parsed.numbers, present->count, present->values))
        return false;
    publish_numbers(slice, &place, parsed.numbers);
    for (size_t i = 0, misfit = 0; misfit < parsed.misfit_count; i++) {
        if (parsed.styles[i] == STYLE_MISFIT)
            present->values[i] = parsed.misfits[misfit++];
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
    flags_write(writer, present->has_value, slice->row_count);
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
    Present present;
    present.column = column;
    if (!flags_read(reader, present.has_value, slice->row_count, &present.count))
        return false;
    lay_out(slice, &present);
    clear_numbers(slice, column);
    if (present.count && !read_present(reader, slice, &present, state))
        return false;
    if (present.count == slice->row_count)
        return true;

    Span *values = slice->values + column * slice->row_count;
    memset(values, 0, slice->row_count * sizeof *values);
    for (size_t i = 0; i < present.count; i++)
        values[present.rows[i]] = present.gathered[i];
    return true;
}
