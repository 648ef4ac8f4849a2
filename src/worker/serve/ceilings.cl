// Kernels that do nothing but go as fast as the device can.
//
// GROUP        the size of a work-group.
// VECTOR       the type in which memory is read and written.
// STREAMS      how many places a work-item works on at once.
// RUN          how many vectors it takes from each.
// F32, F64     the types in which arithmetic is done; F64 only where the device has it.
// CHAINS       multiply-adds that do not wait for each other.
// DEPTH        how often each is done in one round.

#define STORE(value, to) (*(to) = (value))
#if GROUP == 1 && defined(__has_builtin)
#if __has_builtin(__builtin_nontemporal_store)
// It saves a CPU from reading the lines that it overwrites.
#undef STORE
#define STORE(value, to) __builtin_nontemporal_store(value, to)
#endif
#endif

#define UNROLLED(i, count) _Pragma("unroll") for (int i = 0; i < (count); i++)
#define EACH_RUN(v) \
    for (ulong v = (ulong)get_group_id(0) * (GROUP * RUN * STREAMS) + get_local_id(0), end = v + GROUP * RUN; v < end; v += GROUP)
#define AT(v, stream) ((v) + (stream) * (GROUP * RUN))
#define LOADED(held, v) VECTOR held[STREAMS]; UNROLLED(s, STREAMS) held[s] = data[AT(v, s)];

kernel void empty(global VECTOR *data, ulong unused) {}

kernel void fill(global VECTOR *data, ulong unused) {
    EACH_RUN(v) UNROLLED(s, STREAMS) data[AT(v, s)] = (VECTOR)(uint)v;
}

kernel void scan(global VECTOR *data, ulong never) {
    VECTOR total = 0;
    EACH_RUN(v) UNROLLED(s, STREAMS) total |= data[AT(v, s)];
    if (all(total == (uint)never)) data[0] = total;
}

kernel void copy(global VECTOR *data, ulong distance) {
    EACH_RUN(v) { LOADED(held, v) UNROLLED(s, STREAMS) data[distance + AT(v, s)] = held[s]; }
}

kernel void copy_past_caches(global VECTOR *data, ulong distance) {
    EACH_RUN(v) { LOADED(held, v) UNROLLED(s, STREAMS) STORE(held[s], data + distance + AT(v, s)); }
}

kernel void update(global VECTOR *data, ulong unused) {
    EACH_RUN(v) { LOADED(held, v) UNROLLED(s, STREAMS) data[AT(v, s)] = held[s] + 1; }
}

// Every lane starts from a value of its own, so the compiler can merge none of them.
#define MULTIPLY_ADD(name, type)                                                    \
    kernel void name(global type *data, ulong rounds) {                             \
        const type factor = data[0], term = data[1];                                \
        type chain[CHAINS];                                                         \
        UNROLLED(c, CHAINS) chain[c] = data[c + get_local_id(0) % 2];               \
        for (uint round = 0; round < (uint)rounds; round++)                         \
            UNROLLED(d, DEPTH) UNROLLED(c, CHAINS) chain[c] = chain[c] * factor + term; \
        UNROLLED(c, CHAINS - 1) chain[0] += chain[c + 1];                           \
        data[CHAINS + 1 + get_global_id(0)] = chain[0];                             \
    }

MULTIPLY_ADD(multiply_add_f32, F32)

#ifdef F64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
MULTIPLY_ADD(multiply_add_f64, F64)
#endif
