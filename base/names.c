#include "base/names.h"

#include <string.h>

static void number(Names *names, int i) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): as GLib stores integers
    g_hash_table_insert(names->numbers, names->items[i], GINT_TO_POINTER(i + 1));
}

int names_find(const Names *names, const char *name) {
    return names->count ? GPOINTER_TO_INT(g_hash_table_lookup(names->numbers, name)) - 1 : -1;
}

int names_add(Names *names, const char *name) {
    int found = names_find(names, name);
    if (found >= 0) {
        return found;
    }
    if (!names->numbers) {
        names->numbers = g_hash_table_new(g_str_hash, g_str_equal);
    }
    if ((names->count & (names->count - 1)) == 0) { /* it is full at each power of two */
        names->items = g_renew(char *, names->items, 2 * names->count + 1);
    }
    names->items[names->count] = g_strdup(name);
    number(names, names->count);
    return names->count++;
}

static int compare_strings(const void *a, const void *b) {
    return strcmp(*(char *const *)a, *(char *const *)b);
}

void names_sort(Names *names) {
    if (names->count > 0) {
        qsort(names->items, (size_t)names->count, sizeof *names->items, compare_strings);
    }
    for (int i = 0; i < names->count; i++) {
        number(names, i);
    }
}

json_t *names_to_json(const Names *names) {
    json_t *list = json_array();
    for (int i = 0; i < names->count; i++) {
        json_push(&list, json_text(names->items[i]));
    }
    return list;
}

bool names_from_json(Names *names, const json_t *list) {
    for (size_t i = 0; i < json_array_size(list); i++) {
        const char *text = json_string_value(json_array_get(list, i));
        if (!text || names_add(names, text) != (int)i) {
            return false;
        }
    }
    return true;
}

void names_free(Names *names) {
    for (int i = 0; i < names->count; i++) {
        g_free(names->items[i]);
    }
    g_free(names->items);
    g_clear_pointer(&names->numbers, g_hash_table_destroy);
    *names = (Names){0};
}
