/* A growing buffer, and a hash table of 64-bit keys. Both keep their storage when emptied, so that a memory in steady
 * use allocates nothing. All zeros is a valid, empty one. */
#ifndef MEMRT_CONTAINERS_H
#define MEMRT_CONTAINERS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    char *data; /* aligned to a cache line */
    size_t size, room;
} buffer;

bool memrt_buffer_grow(buffer *bytes, size_t more);
void memrt_buffer_free(buffer *bytes);

/* Makes room for `more` bytes after the first `size`, which may move. False if there is no memory. */
static inline bool buffer_reserve(buffer *bytes, size_t more) {
    return more < bytes->room - bytes->size || memrt_buffer_grow(bytes, more);
}

/* Appends `more` bytes for the caller to fill. NULL if there is no memory. */
static inline void *buffer_append(buffer *bytes, size_t more) {
    if (!buffer_reserve(bytes, more)) return NULL;
    bytes->size += more;
    return bytes->data + bytes->size - more;
}

/* Entries are structs of one size whose first member is a uint64_t key. They lie in the order of their adding. */
typedef struct {
    buffer entries;
    buffer index; /* open addressing: an entry's offset plus 1, or 0 */
    size_t entry_size, count;
    unsigned shift; /* from a mixed key to its place in the index */
} table;

/* Empties the table. It must be called before the first use. False if there is no memory. */
bool memrt_table_start(table *set, size_t entry_size);

/* Adds a key that is not there yet, in an entry of zeros. NULL if there is no memory. */
void *memrt_table_insert(table *set, uint64_t key);
void memrt_table_free(table *set);

static inline uint32_t *table_place(const table *set, uint64_t key) {
    uint32_t *index = (uint32_t *)set->index.data;
    size_t at = (size_t)(key * 0x9e3779b97f4a7c15u >> set->shift), mask = set->index.size / sizeof *index - 1;
    while (index[at] && *(const uint64_t *)(set->entries.data + index[at] - 1) != key) at = (at + 1) & mask;
    return &index[at];
}

static inline void *table_find(const table *set, uint64_t key) {
    uint32_t place = *table_place(set, key);
    return place ? set->entries.data + place - 1 : NULL;
}

static inline void *table_find_or_insert(table *set, uint64_t key) {
    void *entry = table_find(set, key);
    return entry ? entry : memrt_table_insert(set, key);
}

#endif
