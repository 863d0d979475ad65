/* The bundled model through memrt.h. */
#include "embedded.h"
#include "exercise.h"

static memrt_text text(const char *string) { return (memrt_text){string, strlen(string)}; }

static void expect(memrt_memory *memory, const char *question, const char *expected) {
    memrt_answer answer;
    CHECK(memrt_memory_ask(memory, text(question), 1, 5, &answer) == MEMRT_OK);
    memrt_text given = answer.choices[0].text;
    CHECK(expected ? given.size == strlen(expected) && !memcmp(given.data, expected, given.size) : !given.data);
    CHECK(answer.choices[0].probability > 0.9f);
}

int main(void) {
    memrt_model *model;
    for (size_t size = 0; size < memrt_embedded_size; size += 1 + size / 2)
        CHECK(memrt_model_new(memrt_embedded_plan, size, &model) == MEMRT_BAD_PLAN);
    CHECK(memrt_model_new(memrt_embedded_plan, memrt_embedded_size, &model) == MEMRT_OK);

    memrt_memory *memory;
    uint64_t key;
    CHECK(memrt_memory_new(model, 0, &memory) == MEMRT_OK);
    expect(memory, "Where is Mary?", NULL);
    CHECK(memrt_memory_add(memory, text("Mary went to the kitchen."), NULL) == MEMRT_OK);
    CHECK(memrt_memory_add(memory, text("Mary picked up the milk."), NULL) == MEMRT_OK);
    for (int i = 0; i < 100; i++) CHECK(memrt_memory_add(memory, text("John went to the office."), NULL) == MEMRT_OK);
    CHECK(memrt_memory_add(memory, text("Mary went to the north tower."), &key) == MEMRT_OK);
    expect(memory, "Where is the milk?", "north tower");
    CHECK(memrt_memory_forget(memory, key) == MEMRT_OK && memrt_memory_forget(memory, key) == MEMRT_NO_SUCH_KEY);
    expect(memory, "Where is the milk?", "kitchen");
    memrt_memory_free(memory);

    for (size_t capacity = 0; capacity < 100; capacity += 33) exercise(model, capacity, text(SCRIPT));
    memrt_model_free(model);
    return 0;
}
