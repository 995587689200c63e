#include "forecast/memo.h"

#include <string.h>

enum { MOST_BYTES = 16 << 20 };

typedef struct Entry {
    uint64_t key;
    float outputs[];
} Entry;

static GHashTable *new_table(void) {
    return g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
}

void memo_turn(Memo *memo) {
    g_clear_pointer(&memo->former, g_hash_table_unref);
    *memo = (Memo){.former = memo->present ? memo->present : new_table(), .present = new_table()};
}

const float *memo_find(Memo *memo, uint64_t key) {
    Entry *entry = g_hash_table_lookup(memo->present, &key);
    if (!entry && g_hash_table_steal_extended(memo->former, &key, (void **)&entry, NULL)) {
        g_hash_table_add(memo->present, entry);
    }
    return entry ? entry->outputs : NULL;
}

void memo_add(Memo *memo, uint64_t key, const float *outputs, size_t size) {
    if (memo->bytes > MOST_BYTES) {
        return;
    }
    Entry *entry = g_malloc(sizeof *entry + size);
    entry->key = key;
    memcpy(entry->outputs, outputs, size);
    g_hash_table_add(memo->present, entry);
    memo->bytes += sizeof *entry + size;
}

void memo_free(Memo *memo) {
    g_clear_pointer(&memo->former, g_hash_table_unref);
    g_clear_pointer(&memo->present, g_hash_table_unref);
}
