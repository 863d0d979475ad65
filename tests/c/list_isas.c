/* Prints the instruction sets that this CPU can run, best first. */
#include <stdio.h>

#include "memrt.h"

int main(void) {
    for (size_t i = 0; memrt_isa_available(i); i++) puts(memrt_isa_available(i));
    return 0;
}
