#include "inputs.h"

kernel void accumulate(global REAL *total, INPUT(REAL) y, REAL weight) {
    total[get_global_id(0)] += weight * y[get_global_id(0)];
}
