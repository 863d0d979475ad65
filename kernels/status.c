#include "memrt.h"

const char *memrt_status_text(memrt_status status) {
    switch (status) {
    case MEMRT_OK: return "no error";
    case MEMRT_NO_MEMORY: return "out of memory";
    case MEMRT_BAD_ARGUMENT: return "an argument is missing or out of range";
    case MEMRT_BAD_PLAN: return "the model's shapes or indices do not fit together";
    case MEMRT_BAD_ISA: return "MEMRT_ISA names an instruction set that this CPU lacks";
    case MEMRT_TOO_LONG: return "a sentence is too long";
    case MEMRT_NO_WORDS: return "a sentence or question has no words";
    case MEMRT_FULL: return "the memory holds as many sentences as it can";
    case MEMRT_NO_SUCH_KEY: return "the memory holds no sentence with this key";
    }
    return "unknown status";
}
