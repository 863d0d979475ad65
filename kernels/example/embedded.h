/* The exported model, for memrt_model_new. */
#ifndef MEMRT_EMBEDDED_H
#define MEMRT_EMBEDDED_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

extern const char memrt_embedded_plan[];
extern const size_t memrt_embedded_size;

#ifdef __cplusplus
}
#endif
#endif
