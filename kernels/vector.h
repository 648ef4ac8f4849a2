// Vectors of REALs, and how the streaming kernels share out an array of them.
//
// WIDTH     REALs in one vector: 1, 2, 4, 8 or 16.
// STRIDED   0: a work-item's vectors lie side by side, which suits a CPU's caches.
//           1: they lie one work-group apart, so that neighbouring work-items touch neighbouring
//              memory, which suits a GPU.
#ifndef VECTOR_H
#define VECTOR_H

#define PASTE_(a, b) a##b
#define PASTE(a, b) PASTE_(a, b)

#define UNROLLED(i, count) _Pragma("unroll") for (int i = 0; i < (count); i++)

#if WIDTH == 1
typedef REAL vector;
#else
typedef PASTE(REAL, WIDTH) vector;
#endif

// Every buffer starts on a boundary that suits the widest vector, so these casts are aligned.
// Unlike vloadN, they tell the compiler so.
#define VECTORS(array) ((global vector *)(array))
#define CONST_VECTORS(array) ((global const vector *)(array))

// This work-item's first vector, if each handles `count`, and the distance to its next one.
#if STRIDED
#define FIRST_VECTOR(count) ((ulong)get_group_id(0) * get_local_size(0) * (count) + get_local_id(0))
#define VECTOR_STEP ((ulong)get_local_size(0))
#else
#define FIRST_VECTOR(count) ((ulong)get_global_id(0) * (count))
#define VECTOR_STEP 1
#endif

// Runs the statement that follows for the n % WIDTH elements that fill no vector.
#define FOR_EACH_LEFTOVER(i, n)               \
    if (WIDTH > 1 && get_global_id(0) == 0) \
        for (ulong i = (n) / WIDTH * WIDTH; i < (n); i++)

#endif
