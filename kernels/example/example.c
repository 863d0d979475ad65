/* Reads sentences and questions from standard input, one a line, and prints one answer a line.
 * A line that ends in a question mark is a question, and a line of --- starts a new story.
 *
 *     cc -O2 *.c -lm -lpthread && printf 'Mary went to the garden.\nWhere is Mary?\n' | ./a.out
 */
#include <stdio.h>
#include <string.h>

#include "embedded.h"
#include "memrt.h"

static int ends_with(memrt_text text, const char *end) {
    return text.size >= strlen(end) && memcmp(text.data + text.size - strlen(end), end, strlen(end)) == 0;
}

/* Reads a line without its end. One that is too long keeps only enough to be refused. */
static int read_line(memrt_text *line) {
    static char bytes[MEMRT_MAX_BYTES + 1];
    size_t size = 0;
    int next;
    while ((next = getchar()) != EOF && next != '\n' && size < sizeof bytes) bytes[size++] = (char)next;
    while (size && size < sizeof bytes && (unsigned char)bytes[size - 1] <= ' ') size--;
    line->data = bytes;
    line->size = size;
    return next != EOF || size;
}

static memrt_status answer(memrt_memory *memory, memrt_text question) {
    memrt_answer result;
    memrt_status status = memrt_memory_ask(memory, question, 1, 0, &result);
    if (status != MEMRT_OK) return status;
    memrt_text text = result.choices[0].text;
    if (!text.data) fputs("(no answer)", stdout);
    for (size_t i = 0; i < text.size; i++) putchar((unsigned char)text.data[i] < ' ' ? ' ' : text.data[i]);
    putchar('\n');
    fflush(stdout);
    return MEMRT_OK;
}

static memrt_status hear(memrt_memory *memory, memrt_text line) {
    if (ends_with(line, "?") || ends_with(line, "\xEF\xBC\x9F")) return answer(memory, line); /* or a full-width one */
    if (line.size == 3 && ends_with(line, "---")) memrt_memory_reset(memory, 0);
    return memrt_memory_extend(memory, &line, NULL, 1); /* which passes over a line with no words */
}

int main(void) {
    memrt_model *model = NULL;
    memrt_memory *memory = NULL;
    memrt_status status = memrt_model_new(memrt_embedded_plan, memrt_embedded_size, &model);
    if (status == MEMRT_OK) status = memrt_memory_new(model, 0, &memory);
    size_t number = 0;
    for (memrt_text line; status == MEMRT_OK && read_line(&line); number++) status = hear(memory, line);
    if (status != MEMRT_OK) fprintf(stderr, "line %zu: %s\n", number, memrt_status_text(status));
    memrt_memory_free(memory);
    memrt_model_free(model);
    return status != MEMRT_OK;
}
