#include "inputs.h"

kernel void combine(global REAL *y, global int *counted, global uchar *copied, INPUT(REAL) random,
                    INPUT(REAL) uniform, INPUT(REAL) seeded, INPUT(REAL) computed,
                    INPUT(uchar) from_npy, INPUT(uchar) from_raw, global REAL *spare, REAL offset,
                    local REAL *staged, uint n) {
    const INDEX i = get_global_id(0);
    if (i >= n) return;
    staged[get_local_id(0)] = random[i] + uniform[i] + seeded[i] + computed[i] + spare[i];
    y[i] = (REAL)GAIN * staged[get_local_id(0)] + offset;
    counted[i] = 2 * FROM_OPTIONS * i;
    for (uint k = 0; i == 0 && k < 4; k++) copied[k] = from_npy[k] & from_raw[k];
}
