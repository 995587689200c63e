/* The few functions of GLib that the network uses, for a build that has only the C library. */
#include <glib.h>
#include <string.h>

gpointer g_malloc(gsize size) {
    return malloc(size);
}

gpointer g_malloc0(gsize size) {
    return calloc(1, size);
}

gpointer g_malloc_n(gsize count, gsize size) {
    return calloc(count, size);
}

gpointer g_malloc0_n(gsize count, gsize size) {
    return calloc(count, size);
}

gpointer g_realloc(gpointer memory, gsize size) {
    return realloc(memory, size);
}

gpointer g_realloc_n(gpointer memory, gsize count, gsize size) {
    return realloc(memory, count * size);
}

void(g_free)(gpointer memory) {
    free(memory);
}

gpointer g_aligned_alloc(gsize count, gsize size, gsize alignment) {
    return aligned_alloc(alignment, (count * size + alignment - 1) / alignment * alignment);
}

gpointer g_aligned_alloc0(gsize count, gsize size, gsize alignment) {
    return memset(g_aligned_alloc(count, size, alignment), 0, count * size);
}

void g_aligned_free(gpointer memory) {
    free(memory);
}

gboolean(g_str_has_prefix)(const gchar *text, const gchar *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}
