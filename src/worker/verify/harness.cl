// Makes, restores and compares buffers on the device, so that the host only reads summaries.
//
// BITS        the unsigned integer type that is as wide as an element.
// ELEMENT     the element's own type.
// FLOAT_BITS  16, 32 or 64 for a float, and 0 for an integer.
// GROUP       the size of a work-group, a power of two. At 1, each work-item takes one long run.
//
// Every scalar argument is a ulong that holds a value's bits.

#if FLOAT_BITS == 64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
typedef double real;
#define REAL_FROM(word) as_double(word)
#else
typedef float real;
#define REAL_FROM(word) as_float((uint)(word))
#endif

#if FLOAT_BITS == 16
#define READ(array, i) vload_half(i, (global const half *)(array))
#else
#define READ(array, i) ((global const ELEMENT *)(array))[i]
#endif

#if GROUP == 1
#define RUN(n) (((n) + get_global_size(0) - 1) / get_global_size(0))
#define EACH(i, n) for (ulong i = get_global_id(0) * RUN(n), end = min(n, i + RUN(n)); i < end; i++)
#else
#define EACH(i, n) for (ulong i = get_global_id(0); i < (n); i += get_global_size(0))
#endif

// Three sums and a minimum. Each work-group writes one, and the host folds them.
#define REPORT(tally)                                                      \
    local ulong4 shared[GROUP];                                            \
    const uint me = get_local_id(0);                                       \
    shared[me] = tally;                                                    \
    for (uint reach = GROUP / 2; reach > 0; reach /= 2) {                  \
        barrier(CLK_LOCAL_MEM_FENCE);                                      \
        if (me < reach) {                                                  \
            const ulong4 a = shared[me], b = shared[me + reach];           \
            shared[me] = (ulong4)(a.s012 + b.s012, min(a.s3, b.s3));       \
        }                                                                  \
    }                                                                      \
    if (me == 0) tallies[get_group_id(0)] = shared[0];

// One-to-one, and each bit of the result depends on every bit of `x`.
uint scramble(uint x) {
    x = (x ^ (x >> 16)) * 0x7feb352du;
    x = (x ^ (x >> 15)) * 0x846ca68bu;
    return x ^ (x >> 16);
}

uint salt(ulong i) { return (uint)i * 0x9e3779b1u + (uint)(i >> 32); }

kernel void fill(global BITS *data, ulong n, ulong pattern) {
    EACH(i, n) data[i] = (BITS)pattern;
}

kernel void duplicate(global BITS *to, global const BITS *from, ulong n) {
    EACH(i, n) to[i] = from[i];
}

// Uniform over [low, low + span). An element depends on `key` and its index alone.
kernel void generate(global BITS *data, ulong n, ulong key, ulong low, ulong span) {
    EACH(i, n) {
        const uint random = scramble(salt(i) + (uint)key);
        const ulong wide = (ulong)random << 32 | scramble(random ^ (uint)(key >> 32));
#if FLOAT_BITS == 0
        data[i] = (BITS)(low + (span >> 32 ? mul_hi(wide, span) : (random * span) >> 32));
#else
        // An odd numerator keeps the fraction off 0 and 1.
        const real fraction = FLOAT_BITS == 64 ? (real)(long)(wide >> 11 | 1) * 0x1p-53f : (real)(int)(random >> 8 | 1) * 0x1p-24f;
        const real value = REAL_FROM(low) + fraction * REAL_FROM(span);
#if FLOAT_BITS == 16
        vstore_half_rtz(value, i, (global half *)data);
#else
        ((global real *)data)[i] = value;
#endif
#endif
    }
}

// A checksum that any change to one element alters.
kernel void digest(global ulong4 *tallies, global const BITS *data, ulong n) {
    uint sum = 0;
    EACH(i, n) {
        const uint mixed = scramble((uint)data[i] + salt(i));
        sum += sizeof(BITS) == 8 ? scramble(mixed ^ (uint)((ulong)data[i] >> 32)) : mixed;
    }
    REPORT((ulong4)(sum, 0, 0, 0))
}

// A float passes if its bits are equal, which covers poison that must stay, or if it is close.
bool differs(global const BITS *actual, global const BITS *expected, ulong i, real rtol, real atol) {
#if FLOAT_BITS
    const real got = READ(actual, i), wanted = READ(expected, i), gap = fabs(got - wanted);
    return (actual[i] != expected[i]) & !((gap <= atol + rtol * fabs(wanted)) & (gap < INFINITY));
#else
    const ELEMENT got = READ(actual, i), wanted = READ(expected, i);
    const BITS gap = (BITS)max(got, wanted) - (BITS)min(got, wanted);
    return (real)gap > atol + rtol * fabs((real)wanted);
#endif
}

// Tallies the elements that differ, and the first of them.
kernel void compare(global ulong4 *tallies, global const BITS *actual, global const BITS *expected,
                    ulong n, ulong rtol, ulong atol) {
    ulong count = 0, first = ULONG_MAX;
    EACH(i, n) count += differs(actual, expected, i, REAL_FROM(rtol), REAL_FROM(atol));
    if (count > 0) {
        EACH(i, n) if (differs(actual, expected, i, REAL_FROM(rtol), REAL_FROM(atol))) first = min(first, i);
    }
    REPORT((ulong4)(count, 0, 0, first))
}

#if FLOAT_BITS
#define MANTISSA_BITS (FLOAT_BITS == 16 ? 10 : FLOAT_BITS == 32 ? 23 : 52)
#define MAGNITUDE(bits) ((bits) & (((BITS)1 << (FLOAT_BITS - 1)) - 1))
#define INFINITE (MAGNITUDE((BITS)-1) >> MANTISSA_BITS << MANTISSA_BITS)

// Tallies the finite non-zero elements, the sum of their biased exponents, the NaNs that are not
// the poison, and the first of those.
kernel void survey(global ulong4 *tallies, global const BITS *data, ulong n, ulong poison) {
    ulong counted = 0, exponents = 0, nans = 0, first = ULONG_MAX;
    EACH(i, n) {
        const BITS magnitude = MAGNITUDE(data[i]);
        const bool counts = (magnitude != 0) & (magnitude < INFINITE);
        counted += counts;
        exponents += counts ? magnitude >> MANTISSA_BITS : 0;
        nans += (magnitude > INFINITE) & (data[i] != (BITS)poison);
    }
    if (nans > 0) {
        EACH(i, n) if (MAGNITUDE(data[i]) > INFINITE && data[i] != (BITS)poison) first = min(first, i);
    }
    REPORT((ulong4)(counted, exponents, nans, first))
}
#endif

// Takes a time that grows with `rounds`, for comparing the device's clock with the host's.
kernel void spin(global ulong4 *tallies, ulong rounds) {
    uint state = get_global_id(0);
    for (ulong round = 0; round < rounds; round++) state = scramble(state + 1);
    if (get_global_id(0) == 0) tallies[0].s0 = state;
}
