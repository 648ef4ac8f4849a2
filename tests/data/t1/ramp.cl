// y = a * x + OFFSET, staged through local memory. SKEW other than 0 makes it wrong by that much.
#include "ramp.h"

kernel void ramp(global float *y, global const float *x, float a, local float *stage) {
    for (int k = 0; k < ITEMS; k++) {
        const size_t at = get_global_id(0) * ITEMS + k;
        stage[get_local_id(0)] = x[at];
        y[at] += LINE(a, stage[get_local_id(0)]) + SKEW;
    }
}
