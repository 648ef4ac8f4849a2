// The body of an element-wise kernel.
//
// PER_ITEM  vectors that one work-item handles.
#ifndef MAP_H
#define MAP_H

#include "vector.h"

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
        for (ulong v = first; v < end; v += VECTOR_STEP) VECTORS(out)[v] = RESULT(v);  \
    }

#endif
