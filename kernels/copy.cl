#include "map.h"

// y = x
kernel void copy(global REAL *y, global const REAL *x, ulong n) {
#define COPIED(v) CONST_VECTORS(x)[v]
    MAP_VECTORS(y, n, COPIED)
    FOR_EACH_LEFTOVER(i, n) y[i] = x[i];
}

// The same, by way of local memory: STAGED picks this kernel. The group gathers its block in its own
// pattern, and then writes it out in order.
kernel void copy_staged(global REAL *y, global const REAL *x, ulong n, local vector *stage) {
    const ulong size = get_local_size(0) * PER_ITEM, block = get_group_id(0) * size, whole = n / WIDTH;
    for (int k = 0; k < PER_ITEM; k++) {
        const ulong v = FIRST_VECTOR(PER_ITEM) + k * VECTOR_STEP;
        if (v < whole) stage[v - block] = CONST_VECTORS(x)[v];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = 0; k < PER_ITEM; k++) {
        const ulong place = k * get_local_size(0) + get_local_id(0);
        if (block + place < whole) VECTORS(y)[block + place] = stage[place];
    }
    FOR_EACH_LEFTOVER(i, n) y[i] = x[i];
}

kernel void copy_reference(global REAL *y, global const REAL *x, ulong n) {
    const ulong i = get_global_id(0);
    if (i < n) y[i] = x[i];
}
