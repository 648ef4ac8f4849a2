// c = a * b, where a is m by k, b is k by n, and all three are row-major.
//
// FAMILY          how the work is laid out: NAIVE, TILES or MMA (matmul_tiles.h), DOTS (matmul_dots.h),
//                 or PANELS (matmul_panels.h).
// GROUP_M, GROUP_N  the block of c that one work-group computes.
// GROUP_K         how much of k it takes in at a time.
// ITEM_M, ITEM_N  the block of c that a work-item holds in registers.
// WIDTH           REALs in one vector.
// A_WIDTH, B_WIDTH  WIDTH where rows of a, or of b and c, start on a vector's boundary; else 1.
// IS_SPLIT        c has too few blocks to fill the device, so k is cut into parts of `span`. Each
//                 part gives a matrix of its own, and matmul_add sums them.
//
// All arithmetic has the full precision of REAL. The order of an element's products differs by config.
#include "vector.h"

#define NAIVE 0
#define TILES 1
#define PANELS 2
#define DOTS 3
#define MMA 4

#if A_WIDTH == 1
typedef REAL a_vector;
#else
typedef vector a_vector;
#endif
#if B_WIDTH == 1
typedef REAL b_vector;
#else
typedef vector b_vector;
#endif

// The arguments of every family's kernel.
#define OPERANDS                                                                           \
    global REAL *restrict c, global REAL *restrict parts, global const REAL *restrict a, \
        global const REAL *restrict b, ulong m, ulong n, ulong k, ulong span

// Where this group's part of k starts, how long it is, and the matrix that its totals go to.
#if IS_SPLIT
#define PART_START (get_group_id(1) * span)
#define PART_DEPTHS min(span, k - PART_START)
#define PART_RESULT (parts + get_group_id(1) * m * n)
#else
#define PART_START 0
#define PART_DEPTHS k
#define PART_RESULT c
#endif

#if FAMILY == TILES || FAMILY == MMA
#include "matmul_tiles.h"
#elif FAMILY == DOTS
#include "matmul_dots.h"
#elif FAMILY == PANELS
#include "matmul_panels.h"
#else

// Products that are added up on their own before they join the total. Over a very long k, a single
// chain of additions would be further from the truth than the tolerance allows.
#define CHAIN 4096

// The baseline: one element of c a work-item.
kernel void matmul_naive(global REAL *c, global const REAL *a, global const REAL *b, ulong m, ulong n, ulong k) {
    const ulong column = get_global_id(0), row = get_global_id(1);
    REAL total = 0;
    for (ulong start = 0; start < k; start += CHAIN) {
        REAL chain = 0;
        for (ulong i = start; i < min(k, start + CHAIN); i++) chain += a[row * k + i] * b[i * n + column];
        total += chain;
    }
    c[row * n + column] = total;
}

// Each work-item takes REFERENCE_RUN elements of one row, so that a CPU need not walk down b's columns.
kernel void matmul_reference(global REAL *c, global const REAL *a, global const REAL *b, ulong m, ulong n, ulong k) {
    const ulong runs = (n + REFERENCE_RUN - 1) / REFERENCE_RUN, row = get_global_id(0) / runs;
    const ulong first = get_global_id(0) % runs * REFERENCE_RUN;
    const uint count = REFERENCE_RUN == 1 ? 1 : min(n - first, (ulong)REFERENCE_RUN);
    if (row >= m) return;
    for (uint j = 0; j < count; j++) c[row * n + first + j] = 0;
    for (ulong start = 0; start < k; start += CHAIN) {
        REAL chains[REFERENCE_RUN];
        for (uint j = 0; j < count; j++) chains[j] = 0;
        for (ulong i = start; i < min(k, start + CHAIN); i++) {
            const REAL factor = a[row * k + i];
            for (uint j = 0; j < count; j++) chains[j] += factor * b[i * n + first + j];
        }
        for (uint j = 0; j < count; j++) c[row * n + first + j] += chains[j];
    }
}

#endif

#if IS_SPLIT
// c = the sum of `count` parts. The work-items along a group's second axis share the parts of one vector.
kernel void matmul_add(global REAL *restrict c, global const REAL *restrict parts, ulong vectors, ulong count,
                       local b_vector *shares) {
    const ulong at = min((ulong)get_global_id(0), vectors - 1);
    const uint lane = get_local_id(0), lanes = get_local_size(0), adder = get_local_id(1), adders = get_local_size(1);
    b_vector total = 0;
    _Pragma("unroll 4") for (ulong part = adder; part < count; part += adders)
        total += ((global const b_vector *)parts)[part * vectors + at];
    shares[adder * lanes + lane] = total;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (adder > 0 || get_global_id(0) >= vectors) return;
    for (uint other = 1; other < adders; other++) total += shares[other * lanes + lane];
    ((global b_vector *)c)[at] = total;
}
#endif
