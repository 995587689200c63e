#include "daemon/comparison_view.h"

#include <glib.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/grid.h"

static void append_value(GString *text, const json_t *value) {
    if (json_is_string(value)) {
        g_string_append(text, json_string_value(value));
        return;
    }
    char *dumped = json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY | JSON_REAL_PRECISION(10));
    g_string_append(text, json_is_null(value) ? "default" : dumped);
    free(dumped);
}

/* An input is called by its column, with whatever else sets it apart. */
static void append_item(GString *text, json_t *item) {
    json_t *column = json_object_get(item, "column");
    append_value(text, column ? column : item);
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(column ? item : NULL, key, value) {
        bool is_plain = g_strcmp0(json_string_value(value), "none") == 0 || json_is_null(value);
        if (value != column && strcmp(key, "type") != 0 && !is_plain) {
            g_string_append_printf(text, ",%s=", key);
            append_value(text, value);
        }
    }
}

static bool has_item(const json_t *list, const json_t *item) {
    for (size_t i = 0; i < json_array_size(list); i++) {
        if (json_equal(json_array_get(list, i), item)) {
            return true;
        }
    }
    return false;
}

/* The items of `list` that `other` lacks, each after the sign. */
static void append_items(GString *text, char sign, const json_t *list, const json_t *other) {
    for (size_t i = 0; i < json_array_size(list); i++) {
        if (!has_item(other, json_array_get(list, i))) {
            g_string_append_printf(text, " %c", sign);
            append_item(text, json_array_get(list, i));
        }
    }
}

/* Two lists are shown by what was added and removed, since long ones look alike. */
static void append_difference(GString *text, const json_t *difference) {
    const json_t *first = json_at(difference, "a");
    const json_t *own = json_at(difference, "b");
    g_string_append_printf(text, "%s%s", text->len ? "; " : "",
                           json_text_at(difference, "key", ""));
    if (!json_is_array(first) || !json_is_array(own)) {
        g_string_append_c(text, ' ');
        append_value(text, own);
        g_string_append(text, " for ");
        append_value(text, first);
        return;
    }
    size_t before = text->len;
    append_items(text, '+', own, first);
    append_items(text, '-', first, own);
    if (text->len == before) {
        g_string_append(text, " in another order");
    }
}

static void add_model(Grid *grid, const json_t *comparison, size_t place, const json_t *figures) {
    const json_t *run = json_array_get(json_at(comparison, "runs"), place);
    grid_figure(grid, "%.0f", run ? json_figure_value(run) : (double)place + 1);
    grid_figure(grid, "%#.5g", json_figure_at(figures, "loss"));
    grid_figure(grid, "%.1f%%", 100 * json_figure_at(figures, "coverage"));
}

static void add_pair(Grid *grid, const json_t *pair) {
    const json_t *differences = json_at(pair, "differences");
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < json_array_size(differences); i++) {
        append_difference(text, json_array_get(differences, i));
    }
    grid_figure(grid, "%.0f", json_figure_at(pair, "windows"));
    grid_figure(grid, "%+.2f%%", 100 * json_figure_at(pair, "skill"));
    grid_figure(grid, "%.3f", json_figure_at(pair, "p"));
    grid_cell(grid, "%s", json_text_at(pair, "outcome", ""));
    grid_cell(grid, "%s", text->str);
    grid_end_row(grid);
}

bool comparison_view(const json_t *comparison, Error *error) {
    const json_t *pairs = json_at(comparison, "pairs");
    Grid grid = {0};
    grid_cell(&grid, "%s", json_at(comparison, "runs") ? "run" : "model");
    grid_heading(&grid, "loss\tcoverage\tforecasts\tskill\tp\tagainst the first\tdiffers in");
    add_model(&grid, comparison, 0, json_at(comparison, "a"));
    grid_figure(&grid, "%.0f", json_figure_at(comparison, "windows"));
    grid_figure(&grid, "%f", NAN);
    grid_figure(&grid, "%f", NAN);
    grid_heading(&grid, "\t");
    for (size_t i = 0; i < json_array_size(pairs); i++) {
        add_model(&grid, comparison, i + 1, json_at(json_array_get(pairs, i), "b"));
        add_pair(&grid, json_array_get(pairs, i));
    }
    bool ok = grid_show(&grid, error);
    printf("\nOn %s dates from %s", json_text_at(comparison, "on", ""),
           json_text_at(comparison, "from", ""));
    if (json_array_size(pairs) == 1) {
        printf(", %s", json_text_at(comparison, "verdict", ""));
    }
    puts(".");
    return ok;
}
