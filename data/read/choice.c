#include "data/read/choice.h"

#include <sqlite3.h>
#include <string.h>

static bool is_listed(const json_t *patterns, const char *symbol) {
    for (size_t i = 0; i < json_array_size(patterns); i++) {
        if (strcmp(json_string_value(json_array_get(patterns, i)), symbol) == 0) {
            return true;
        }
    }
    return false;
}

bool choice_matches(const json_t *patterns, const char *symbol) {
    for (size_t i = 0; i < json_array_size(patterns); i++) {
        if (sqlite3_strglob(json_string_value(json_array_get(patterns, i)), symbol) == 0) {
            return true;
        }
    }
    return is_listed(patterns, symbol);
}

bool choice_takes(const Job *job, const char *symbol) {
    const Inputs *observed = &job->inputs[ROLE_OBSERVED];
    if (choice_matches(job->data.exclude, symbol)) {
        return false;
    }
    for (int i = 0; i < observed->count; i++) {
        if (observed->items[i].symbol && strcmp(observed->items[i].symbol, symbol) == 0) {
            return is_listed(job->data.symbols, symbol);
        }
    }
    return !job->data.symbols || choice_matches(job->data.symbols, symbol);
}

bool choice_is_in_basket(const Job *job, const char *symbol) {
    const char *name = NULL;
    json_t *members = NULL;
    json_object_foreach((json_t *)job->data.baskets, name, members) {
        if (json_object_get(members, symbol)) {
            return true;
        }
    }
    return false;
}

bool choice_reads(const Job *job, const char *symbol) {
    return choice_is_in_basket(job, symbol) || choice_takes(job, symbol);
}
