#include "tokenizer.h"

#define FNV_BASIS 0xcbf29ce484222325u
#define FNV_PRIME 0x100000001b3u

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

/* Each ASCII letter, digit and underscore in lower case, and 0 for every other byte. */
static const unsigned char FOLDED[256] = "\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0"
                                         "\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0" "0123456789\0\0\0\0\0\0"
                                         "\0abcdefghijklmnopqrstuvwxyz\0\0\0\0_"
                                         "\0abcdefghijklmnopqrstuvwxyz";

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
    return (character){FOLDED[*at] ? LETTER : *at <= ' ' ? SPACE : PUNCTUATION, 1};
}

static inline unsigned char fold(unsigned char byte) { return byte < 0x80 ? FOLDED[byte] : byte; }

static inline bool is_capital(unsigned char byte) { return (unsigned)(byte - 'A') < 26; }

/* Hashes the word that starts at `at` with a character of kind `run`, and returns its end. */
static inline const unsigned char *scan_word(const unsigned char *at, const unsigned char *end, kind run,
                                             uint64_t *result) {
    const unsigned char *start = at;
    uint64_t hash = FNV_BASIS;
    for (;;) {
        if (run == LETTER)
            for (; at < end && FOLDED[*at]; at++) hash = (hash ^ FOLDED[*at]) * FNV_PRIME;
        if (at == end || *at < 0x80) break;
        character next = wide_character(at, end);
        bool continues = next.kind == MARK || (next.kind == run && (run != SINGLE || at == start));
        if (!continues && next.kind != INVISIBLE) break;
        for (size_t i = 0; continues && i < next.size; i++) hash = (hash ^ at[i]) * FNV_PRIME;
        at += next.size;
    }
    *result = hash;
    return at;
}

size_t memrt_tokenize(memrt_text text, token *tokens, size_t room) {
    if (text.size > MEMRT_MAX_BYTES) return SIZE_MAX;
    if (!text.size) return 0;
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
        token *word = &tokens[count];
        const unsigned char *stop = scan_word(at, end, next.kind, &word->hash);
        word->start = (uint16_t)(at - first);
        word->size = (uint16_t)(stop - at);
        word->shape = is_capital(at[0]) & !is_capital(at[word->size > 1]);
        if (punctuated && count) word->shape |= spaced ? SHAPE_PAUSE : SHAPE_JOINED;
        count++;
        punctuated = false;
        spaced = stop < end && *stop == ' ';
        at = stop + spaced;
    }
    return count;
}

size_t memrt_fold(memrt_text word, char *folded) {
    const unsigned char *at = (const unsigned char *)word.data, *end = at + word.size;
    size_t size = 0;
    while (at < end) {
        character next = character_at(at, end);
        for (size_t i = 0; next.kind != INVISIBLE && i < next.size; i++) folded[size++] = (char)fold(at[i]);
        at += next.size;
    }
    return size;
}

uint64_t memrt_hash(memrt_text folded) {
    uint64_t hash = FNV_BASIS;
    for (size_t i = 0; i < folded.size; i++) hash = (hash ^ (unsigned char)folded.data[i]) * FNV_PRIME;
    return hash;
}
