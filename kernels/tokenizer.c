#include "tokenizer.h"

#include <string.h>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

typedef enum {
    LETTER,    /* runs of letters are words */
    KATAKANA,  /* so are runs of these, apart from other letters */
    SINGLE,    /* a word by itself: scripts that are written without spaces, and emoji */
    MARK,      /* belongs to the character before it */
    INVISIBLE, /* skipped, as if it were not there */
    SPACE,
    PUNCTUATION
} kind;

/* Code points past ASCII that are no letters, in order. */
static const struct {
    uint32_t first, last;
    kind kind;
} RANGES[] = {
    {0x0080, 0x00A0, SPACE},       {0x00A1, 0x00AC, PUNCTUATION}, {0x00AD, 0x00AD, INVISIBLE},
    {0x00AE, 0x00BF, PUNCTUATION}, {0x00D7, 0x00D7, PUNCTUATION}, {0x00F7, 0x00F7, PUNCTUATION},
    {0x02BC, 0x02BC, PUNCTUATION}, {0x0300, 0x036F, MARK},        {0x037E, 0x037E, PUNCTUATION},
    {0x055A, 0x055F, PUNCTUATION}, {0x0589, 0x058A, PUNCTUATION}, {0x05BE, 0x05BE, PUNCTUATION},
    {0x05C3, 0x05C3, PUNCTUATION}, {0x060C, 0x060D, PUNCTUATION}, {0x061B, 0x061B, PUNCTUATION},
    {0x061C, 0x061C, INVISIBLE},   {0x061D, 0x061F, PUNCTUATION}, {0x066A, 0x066D, PUNCTUATION},
    {0x06D4, 0x06D4, PUNCTUATION}, {0x0964, 0x0965, PUNCTUATION}, {0x0E01, 0x0E30, SINGLE},
    {0x0E31, 0x0E31, MARK},        {0x0E32, 0x0E33, SINGLE},      {0x0E34, 0x0E3A, MARK},
    {0x0E3F, 0x0E46, SINGLE},      {0x0E47, 0x0E4E, MARK},        {0x0E81, 0x0EB0, SINGLE},
    {0x0EB1, 0x0EBC, MARK},        {0x0EBD, 0x0EC6, SINGLE},      {0x0EC8, 0x0ECE, MARK},
    {0x0F0B, 0x0F12, PUNCTUATION}, {0x1000, 0x102A, SINGLE},      {0x102B, 0x103E, MARK},
    {0x104A, 0x104B, PUNCTUATION}, {0x1361, 0x1368, PUNCTUATION}, {0x1780, 0x17B3, SINGLE},
    {0x17B4, 0x17D3, MARK},        {0x17D4, 0x17DA, PUNCTUATION}, {0x2000, 0x200B, SPACE},
    {0x200C, 0x200F, INVISIBLE},   {0x2010, 0x2027, PUNCTUATION}, {0x2028, 0x2029, SPACE},
    {0x202A, 0x202E, INVISIBLE},   {0x202F, 0x205F, PUNCTUATION}, {0x2060, 0x206F, INVISIBLE},
    {0x2070, 0x2BFF, PUNCTUATION}, {0x2E00, 0x2E7F, PUNCTUATION}, {0x2E80, 0x2FDF, SINGLE},
    {0x3000, 0x3000, SPACE},       {0x3001, 0x3004, PUNCTUATION}, {0x3005, 0x3007, SINGLE},
    {0x3008, 0x303F, PUNCTUATION}, {0x3040, 0x3098, SINGLE},      {0x3099, 0x309A, MARK},
    {0x309B, 0x309F, SINGLE},      {0x30A1, 0x30FA, KATAKANA},    {0x30FB, 0x30FB, PUNCTUATION},
    {0x30FC, 0x30FF, KATAKANA},    {0x3400, 0x9FFF, SINGLE},      {0xF900, 0xFAFF, SINGLE},
    {0xFE00, 0xFE0F, INVISIBLE},   {0xFE10, 0xFE6F, PUNCTUATION}, {0xFEFF, 0xFEFF, INVISIBLE},
    {0xFF01, 0xFF0F, PUNCTUATION}, {0xFF1A, 0xFF20, PUNCTUATION}, {0xFF5B, 0xFF65, PUNCTUATION},
    {0xFFFC, 0xFFFF, PUNCTUATION}, {0x1F000, 0x1FAFF, SINGLE},    {0x20000, 0x3FFFF, SINGLE},
};

/* Classes of ASCII. They serve for one byte, and for a vector of them. */
#define IS_BETWEEN(c, low, high) (((c) >= (low)) & ((c) <= (high)))
#define IS_CAPITAL(c) IS_BETWEEN(c, 'A', 'Z')
#define IS_LETTER(c) (IS_BETWEEN((c) | 0x20, 'a', 'z') | IS_BETWEEN(c, '0', '9') | ((c) == '_'))
#define IS_SPACE(c) ((c) <= ' ')

typedef struct {
    kind kind;
    size_t size;
} character;

static kind kind_of(uint32_t point) {
    size_t low = 0, high = sizeof RANGES / sizeof *RANGES;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (point > RANGES[middle].last) low = middle + 1;
        else if (point < RANGES[middle].first) high = middle;
        else return RANGES[middle].kind;
    }
    return LETTER;
}

/* A byte that starts no whole UTF-8 sequence counts as a letter. */
static character wide_character(const unsigned char *at, const unsigned char *end) {
    size_t size = *at >= 0xF0 ? 4 : *at >= 0xE0 ? 3 : 2;
    if (*at < 0xC0 || (size_t)(end - at) < size) return (character){LETTER, 1};
    uint32_t point = *at & (0x7Fu >> size);
    for (size_t i = 1; i < size; i++) {
        if ((at[i] & 0xC0) != 0x80) return (character){LETTER, 1};
        point = point << 6 | (at[i] & 0x3Fu);
    }
    return (character){kind_of(point), size};
}

static inline character character_at(const unsigned char *at, const unsigned char *end) {
    if (*at >= 0x80) return wide_character(at, end);
    return (character){IS_LETTER(*at) ? LETTER : IS_SPACE(*at) ? SPACE : PUNCTUATION, 1};
}

/* ---- Spellings ---- */

size_t memrt_fold(memrt_text word, char *folded) {
    const unsigned char *at = (const unsigned char *)word.data, *end = at + word.size;
    size_t size = 0;
    while (at < end) {
        if (*at < 0x80) {
            folded[size++] = (char)(*at | IS_CAPITAL(*at) << 5);
            at++;
            continue;
        }
        character next = wide_character(at, end);
        for (size_t i = 0; next.kind != INVISIBLE && i < next.size; i++) folded[size++] = (char)at[i];
        at += next.size;
    }
    return size;
}

enum { CHUNK = 16 };
typedef signed char chunk __attribute__((vector_size(CHUNK)));
_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "hashes and weights are little-endian");

/* Mixes in the first `size` bytes of a chunk. All of it must be readable. */
static inline uint64_t hash_chunk(uint64_t hash, const char *bytes, size_t size) {
    static const signed char ONES[2 * CHUNK] = {-1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1};
    uint64_t part[2], mask[2];
    memcpy(part, bytes, CHUNK);
    memcpy(mask, ONES + CHUNK - size, CHUNK);
    hash = (hash ^ (part[0] & mask[0])) * 0xbf58476d1ce4e5b9u;
    hash = (hash ^ hash >> 32 ^ (part[1] & mask[1])) * 0x94d049bb133111ebu;
    return hash ^ hash >> 32;
}

/* For a spelling that has a chunk's worth of any bytes after it. */
static inline uint64_t hash_padded(const char *bytes, size_t size) {
    uint64_t hash = 0;
    for (; __builtin_expect(size > CHUNK, 0); bytes += CHUNK, size -= CHUNK) hash = hash_chunk(hash, bytes, CHUNK);
    return hash_chunk(hash, bytes, size);
}

uint64_t memrt_hash(memrt_text word) {
    char folded[MEMRT_MAX_BYTES + CHUNK];
    return hash_padded(folded, memrt_fold(word, folded));
}

static inline uint8_t shape_of(bool capital, bool punctuated, bool spaced) {
    return (uint8_t)(capital * SHAPE_CAPITAL + punctuated * (spaced ? SHAPE_PAUSE : SHAPE_JOINED));
}

/* ---- Any text, a character at a time ---- */

/* The end of the word that starts at `at` with a character of kind `run`. */
static inline const unsigned char *word_end(const unsigned char *at, const unsigned char *end, kind run) {
    for (const unsigned char *start = at; at < end;) {
        character next = character_at(at, end);
        bool continues = next.kind == MARK || (next.kind == run && (run != SINGLE || at == start));
        if (!continues && next.kind != INVISIBLE) break;
        at += next.size;
    }
    return at;
}

static __attribute__((noinline)) size_t tokenize_any(memrt_text text, token *tokens, size_t room) {
    const unsigned char *first = (const unsigned char *)text.data, *at = first, *end = first + text.size;
    size_t count = 0;
    bool punctuated = false, spaced = false;
    while (at < end) {
        character next = character_at(at, end);
        if (next.kind > SINGLE) {
            punctuated |= next.kind == PUNCTUATION;
            spaced |= next.kind == SPACE;
            at += next.size;
            continue;
        }
        if (count == room) return SIZE_MAX;
        size_t size = (size_t)(word_end(at, end, next.kind) - at);
        tokens[count] = (token){
            .hash = memrt_hash((memrt_text){(const char *)at, size}),
            .start = (uint16_t)(at - first),
            .size = (uint16_t)size,
            .shape = shape_of(IS_CAPITAL(at[0]) && !IS_CAPITAL(at[size > 1]), punctuated && count, spaced),
        };
        count++;
        punctuated = spaced = false;
        at += size;
    }
    return count;
}

/* ---- Short ASCII, as masks of one bit a byte. With no branch at each word's end, it is three times as fast. ---- */

enum { SHORT_TEXT = 64 };

/* The top bit of each byte. */
static inline uint64_t bits_of_chunk(chunk flags) {
#ifdef __SSE2__
    return (uint32_t)_mm_movemask_epi8((__m128i)flags);
#else
    uint64_t halves[2], bits = 0;
    memcpy(halves, &flags, CHUNK);
    for (size_t i = 0; i < 2; i++) bits |= (halves[i] & 0x8080808080808080u) * 0x0002040810204081u >> 56 << 8 * i;
    return bits;
#endif
}

static size_t tokenize_short(memrt_text text, token *tokens, size_t room) {
    char folded[SHORT_TEXT + CHUNK];
    uint64_t letters = 0, capitals = 0, spaces = 0;
    chunk all = {0};
    for (size_t next = 0; next < text.size; next += CHUNK) {
        size_t at = next + CHUNK > text.size ? text.size - CHUNK : next; /* the last overlaps the one before */
        chunk bytes;
        memcpy(&bytes, text.data + at, CHUNK);
        all |= bytes;
        letters |= bits_of_chunk(IS_LETTER(bytes)) << at;
        capitals |= bits_of_chunk(IS_CAPITAL(bytes)) << at;
        spaces |= bits_of_chunk(IS_SPACE(bytes)) << at;
        bytes |= IS_CAPITAL(bytes) & 0x20;
        memcpy(folded + at, &bytes, CHUNK);
    }
    if (bits_of_chunk(all)) return tokenize_any(text, tokens, room);

    /* Adding a gap's spaces to the gap carries a bit into the start of the next word. So does its punctuation. */
    uint64_t gaps = ~letters, starts = letters & ~(letters << 1), ends = letters & ~(letters >> 1);
    uint64_t spaced = gaps + spaces, punctuated = (gaps + (gaps & ~spaces)) & starts & (starts - 1);
    capitals &= ~capitals >> 1 & letters >> 1;
    size_t count = 0;
    for (; starts; starts &= starts - 1, ends &= ends - 1) {
        if (count == room) return SIZE_MAX;
        size_t start = (size_t)__builtin_ctzll(starts), size = (size_t)__builtin_ctzll(ends) + 1 - start;
        token *word = &tokens[count++];
        word->hash = hash_padded(folded + start, size);
        word->start = (uint16_t)start;
        word->size = (uint16_t)size;
        word->shape = shape_of(capitals >> start & 1, false, false);
        if (punctuated) word->shape |= shape_of(false, punctuated >> start & 1, spaced >> start & 1);
    }
    return count;
}

size_t memrt_tokenize(memrt_text text, token *tokens, size_t room) {
    if (text.size > MEMRT_MAX_BYTES) return SIZE_MAX;
    if (text.size > SHORT_TEXT) return tokenize_any(text, tokens, room);
    if (!text.size) return 0;
    char padded[CHUNK] = {0}; /* zeros are spaces */
    if (text.size < CHUNK) text = (memrt_text){memcpy(padded, text.data, text.size), CHUNK};
    return tokenize_short(text, tokens, room);
}
