/* For libFuzzer: any bytes through the tokenizer, and then through a live memory as a script. */
#include "embedded.h"
#include "exercise.h"
#include "tokenizer.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    memrt_text text = {(const char *)data, size};
    token tokens[MEMRT_MAX_WORDS];
    size_t count = memrt_tokenize(text, tokens, MEMRT_MAX_WORDS), end = 0;
    CHECK(count == SIZE_MAX || count <= size / 2 + 1); /* a memory leaves room for no more */
    for (size_t i = 0; count != SIZE_MAX && i < count; i++) {
        CHECK(tokens[i].size && tokens[i].start >= end && (end = (size_t)tokens[i].start + tokens[i].size) <= size);
        CHECK(tokens[i].shape < SHAPES);
        memrt_text word = {text.data + tokens[i].start, tokens[i].size};
        char *folded = malloc(word.size);
        CHECK(memrt_fold(word, folded) <= word.size && memrt_hash(word) == tokens[i].hash);
        free(folded);
    }

    /* Spaces at the end change nothing, and take short ASCII off its own path. */
    char padded[200];
    token again[100];
    if (size && size <= 100) {
        memcpy(memset(padded, ' ', sizeof padded), data, size);
        CHECK(memrt_tokenize((memrt_text){padded, sizeof padded}, again, COUNT_OF(again)) == count);
        for (size_t i = 0; i < count; i++) CHECK(again[i].hash == tokens[i].hash && again[i].shape == tokens[i].shape);
    }

    static memrt_model *model;
    if (!model) CHECK(memrt_model_new(memrt_embedded_plan, memrt_embedded_size, &model) == MEMRT_OK);
    if (size && data[0] == '!') exercise(model, size % 3 * (size % 50), text); /* slow, so most inputs skip it */
    return 0;
}
