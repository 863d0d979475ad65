/* For libFuzzer: any bytes as a plan, which is run if it is accepted. */
#include "exercise.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    memrt_model *model;
    if (memrt_model_new(data, size, &model) != MEMRT_OK) return 0;
    exercise(model, 0, (memrt_text){SCRIPT, sizeof SCRIPT - 1});
    memrt_model_free(model);
    return 0;
}
