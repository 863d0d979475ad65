#include "containers.h"

#include <stdlib.h>
#include <string.h>

#include "simd/common.h"

#define FIRST_INDEX_BITS 6

bool memrt_buffer_grow(buffer *bytes, size_t more) {
    if (more > SIZE_MAX / 4 - bytes->size) return false;
    size_t room = (bytes->size + more + bytes->room / 2 + CACHE_LINE) / CACHE_LINE * CACHE_LINE;
    char *data = aligned_alloc(CACHE_LINE, room);
    if (!data) return false;
    if (bytes->size) memcpy(data, bytes->data, bytes->size);
    free(bytes->data);
    bytes->data = data;
    bytes->room = room;
    return true;
}

void memrt_buffer_free(buffer *bytes) {
    free(bytes->data);
    *bytes = (buffer){0};
}

static bool rebuild_index(table *set, unsigned bits) {
    size_t size = sizeof(uint32_t) << bits;
    if (!buffer_reserve(&set->index, size > set->index.size ? size - set->index.size : 0)) return false;
    memset(set->index.data, 0, set->index.size = size);
    set->shift = 64 - bits;
    for (size_t at = 0; at < set->entries.size; at += set->entry_size)
        *table_place(set, *(const uint64_t *)(set->entries.data + at)) = (uint32_t)at + 1;
    return true;
}

bool memrt_table_start(table *set, size_t entry_size) {
    set->entry_size = entry_size;
    set->entries.size = set->count = 0;
    return buffer_reserve(&set->entries, 0) && rebuild_index(set, FIRST_INDEX_BITS);
}

void *memrt_table_insert(table *set, uint64_t key) {
    bool crowded = 4 * set->count >= set->index.size / sizeof(uint32_t); /* few collisions, so few missed branches */
    if (set->entries.size > INT32_MAX || (crowded && !rebuild_index(set, 64 - set->shift + 1))) return NULL;
    size_t at = set->entries.size;
    uint64_t *entry = buffer_append(&set->entries, set->entry_size);
    if (!entry) return NULL;
    memset(entry, 0, set->entry_size);
    *entry = key;
    *table_place(set, key) = (uint32_t)at + 1;
    set->count++;
    return entry;
}

void memrt_table_free(table *set) {
    memrt_buffer_free(&set->entries);
    memrt_buffer_free(&set->index);
}
