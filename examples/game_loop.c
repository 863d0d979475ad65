/* game_loop.py in C:
 *
 *     memrt export --format c -o guard && cp examples/game_loop.c guard/example.c && cc -O2 guard/[a-z]*.c -lm -lpthread
 */
#include <stdio.h>
#include <string.h>

#include "embedded.h"
#include "memrt.h"

enum { FRAMES = 60 };

static const char *const EVENTS[FRAMES] = {
    [3] = "Aria went to the armoury.",
    [10] = "Aria picked up the silver key.",
    [25] = "Borin went to the tavern.",
    [40] = "Aria went to the north tower.",
    [55] = "Aria gave the silver key to Borin.",
};
static const char *const QUESTIONS[FRAMES] = {
    [30] = "Where is the silver key?",
    [45] = "Where is the silver key?",
    [59] = "Who has the silver key?",
};

static memrt_text text(const char *string) { return (memrt_text){string, strlen(string)}; }

static memrt_status play(memrt_memory *guard, int frame) {
    memrt_status status = EVENTS[frame] ? memrt_memory_add(guard, text(EVENTS[frame]), NULL) : MEMRT_OK;
    if (status != MEMRT_OK || !QUESTIONS[frame]) return status;
    memrt_answer answer;
    status = memrt_memory_ask(guard, text(QUESTIONS[frame]), 1, 0, &answer);
    if (status != MEMRT_OK) return status;
    memrt_text reply = answer.choices[0].text.data ? answer.choices[0].text : text("No idea.");
    printf("frame %d: %s %.*s\n", frame, QUESTIONS[frame], (int)reply.size, reply.data);
    return MEMRT_OK;
}

int main(void) {
    memrt_model *model = NULL;
    memrt_memory *guard = NULL;
    memrt_status status = memrt_model_new(memrt_embedded_plan, memrt_embedded_size, &model);
    if (status == MEMRT_OK) status = memrt_memory_new(model, 200, &guard);
    for (int frame = 0; status == MEMRT_OK && frame < FRAMES; frame++) status = play(guard, frame);
    if (status != MEMRT_OK) fprintf(stderr, "%s\n", memrt_status_text(status));
    memrt_memory_free(guard);
    memrt_model_free(model);
    return status != MEMRT_OK;
}
