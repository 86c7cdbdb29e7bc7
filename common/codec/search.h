/* Finds the predictor that suits a list of integers. */
#pragma once

#include "common/codec/predict.h"

typedef struct {
    Predictor predictor;
    double cost; /* Roughly the bits that such a list will take, once the memory has had time to fill. */
} Finding;

/* `columns` are the earlier columns that it may draw on. The list has at least one item. */
Finding search_predictor(const Place *place, const uint64_t *numbers, const size_t *columns, size_t column_count);
