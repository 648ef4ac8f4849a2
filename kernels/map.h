// The body of an element-wise kernel.
//
// PER_ITEM      vectors that one work-item handles.
// NON_TEMPORAL  1: long runs are stored past a CPU's caches, which saves reading the lines that they
//               overwrite. Kernels that work in place read those anyway, and do not offer it.
#ifndef MAP_H
#define MAP_H

#include "vector.h"

#define STORE_RESULT(value, to) (*(to) = (value))
#define FINISH_STORES

#if defined(NON_TEMPORAL) && defined(__has_builtin)
#if NON_TEMPORAL && __has_builtin(__builtin_nontemporal_store)
#undef STORE_RESULT
#define STORE_RESULT(value, to) __builtin_nontemporal_store(value, to)
// x86 does not order such stores with the ordinary ones by which a driver says that a launch is over.
#if defined(__x86_64__) && __has_builtin(__builtin_ia32_sfence)
#undef FINISH_STORES
#define FINISH_STORES __builtin_ia32_sfence();
#endif
#endif
#endif

// Sets `out` to RESULT(v) at each of this work-item's vectors v. Away from the array's end it needs
// no bounds checks, and issues every load before the first store.
#define MAP_VECTORS(out, n, RESULT)                                                    \
    const ulong first = FIRST_VECTOR(PER_ITEM), whole = (n) / WIDTH;                   \
    if (PER_ITEM <= 8 && first + (PER_ITEM - 1) * VECTOR_STEP < whole) {               \
        vector results[PER_ITEM <= 8 ? PER_ITEM : 1];                                  \
        for (int k = 0; k < PER_ITEM; k++) results[k] = RESULT(first + k * VECTOR_STEP); \
        for (int k = 0; k < PER_ITEM; k++) VECTORS(out)[first + k * VECTOR_STEP] = results[k]; \
    } else if (PER_ITEM > 1) {                                                         \
        const ulong end = min(whole, first + PER_ITEM * VECTOR_STEP);                  \
        for (ulong v = first; v < end; v += VECTOR_STEP) STORE_RESULT(RESULT(v), VECTORS(out) + v); \
        FINISH_STORES                                                                  \
    }

#endif
