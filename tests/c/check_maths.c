/* exp and log keep their stated bounds, over the wrappers of the architecture's own baseline. */
#include "check.h"

#ifdef __aarch64__
#include "simd/neon.h"
#else
#include "simd/plain.h"
#endif

#include "simd/maths.h"

static float scalar_log(float x) { return v_first_lane(v_log(v_broadcast(x))); }

int main(void) {
    for (float x = EXP_FLOOR; x < 88; x += 0.00137f) CHECK(fabs(scalar_exp(x) / exp(x) - 1) <= 3e-7);
    CHECK(scalar_exp(0) == 1 && scalar_exp(EXP_FLOOR - 1) == 0 && scalar_exp(-INFINITY) == 0);
    CHECK(isinf(scalar_exp(89)) && isnan(scalar_exp(NAN)));

    for (float x = FLT_MIN; x < FLT_MAX / 2; x *= 1.00137f) CHECK(fabs(scalar_log(x) - log(x)) <= 3e-7 * fabs(log(x)));
    CHECK(scalar_log(1) == 0 && scalar_log(0) == -INFINITY && scalar_log(INFINITY) == INFINITY);
    CHECK(isnan(scalar_log(NAN)));
    return 0;
}
