#include "data/read/cell.h"

#include "base/sql.h"
#include "base/text.h"

/* "none" may be a category, so in an input it is kept; but it does not make the column text. */
static bool read_text_cell(double *cell, BarColumn *column, bool is_target, const char *text,
                           Error *error) {
    char *end = NULL;
    bool is_blank = text_is_missing(text);
    if (is_blank && (is_target || !*text)) {
        return true;
    }
    double number = strchr("0123456789+-. ", *text) ? strtod(text, &end) : 0;
    if (end && end != text && !end[strspn(end, " ")]) {
        column->number_count++;
        *cell = isfinite(number) ? number : NAN;
        return true;
    }
    int index = names_add(&column->texts, text);
    column->text_count += !is_blank;
    *cell = cell_of_text(index);
    return index < MAX_CATEGORIES ||
           error_input(error,
                       "the column %s holds more than %d different texts, such as "
                       "\"%.40s\"; leave it out, or turn it into numbers with data.query",
                       column->name, MAX_CATEGORIES, text);
}

bool cell_read(double *cell, BarColumn *column, bool is_target, sqlite3_stmt *row, int index,
               Error *error) {
    sqlite3_value *value = sqlite3_column_value(row, index);
    int type = sqlite3_value_type(value);
    if (type == SQLITE_TEXT) {
        return read_text_cell(cell, column, is_target, sql_text(row, index), error);
    }
    if (type == SQLITE_FLOAT || type == SQLITE_INTEGER) {
        double number = sqlite3_value_double(value);
        column->number_count++;
        *cell = isfinite(number) ? number : NAN;
    }
    return true;
}
