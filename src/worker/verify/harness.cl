// Makes, restores and compares buffers on the device, so that the host only reads summaries.
//
// BITS           the unsigned integer type that is as wide as an element.
// ELEMENT        the element's own type.
// FLOAT_BITS     16, 32 or 64 for a float, and 0 for an integer.
// LARGEST_GROUP  a work-group is a power of two up to this. At 1, each work-item takes one run.
//
// Every scalar argument is a ulong that holds a value's bits.

#if FLOAT_BITS == 64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
typedef double real;
#define REAL_FROM(word) as_double(word)
#define WORD_FROM(value) as_ulong(value)
#else
typedef float real;
#define REAL_FROM(word) as_float((uint)(word))
#define WORD_FROM(value) as_uint(value)
#endif

// An element while it is worked on.
#if FLOAT_BITS
typedef real number;
#define NUMBER_FROM(word) REAL_FROM(word)
#else
typedef ulong number;
#define NUMBER_FROM(word) (word)
#endif

#if FLOAT_BITS == 16
#define READ(array, i) vload_half(i, (global const half *)(array))
#define WRITE(array, i, value) vstore_half_rtz(value, i, (global half *)(array))
#else
#define READ(array, i) ((global const ELEMENT *)(array))[i]
#define WRITE(array, i, value) (((global ELEMENT *)(array))[i] = (ELEMENT)(value))
#endif

#if LARGEST_GROUP == 1
#define RUN(n) (((n) + get_global_size(0) - 1) / get_global_size(0))
#define EACH(i, n) for (ulong i = get_global_id(0) * RUN(n), end = min(n, i + RUN(n)); i < end; i++)
#else
#define EACH(i, n) for (ulong i = get_global_id(0); i < (n); i += get_global_size(0))
#endif

// Two sums, and three maxima. Each work-group writes one tally, and the host folds them.
#define REPORT(sum0, sum1, most0, most1, most2)                            \
    local ulong8 shared[LARGEST_GROUP];                                    \
    const uint me = get_local_id(0);                                       \
    shared[me] = (ulong8)(sum0, sum1, 0, 0, most0, most1, most2, 0);       \
    for (uint reach = LARGEST_GROUP / 2; reach > 0; reach /= 2) {          \
        barrier(CLK_LOCAL_MEM_FENCE);                                      \
        if (me < reach && reach < get_local_size(0)) {                     \
            const ulong8 a = shared[me], b = shared[me + reach];           \
            shared[me] = (ulong8)(a.lo + b.lo, max(a.hi, b.hi));           \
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

// Where the `i`th number of a field starts. Each struct takes `stride` bytes, and holds `width` of them.
// In a packed struct a number need not be aligned, so these kernels move it byte by byte.
#define PLACE(i) (records + (width == 1 ? (i) * stride + offsets[0] : (i) / width * stride + offsets[(i) % width]))
#define FIELD global uchar *records, global const ulong *offsets, ulong n, ulong width, ulong stride
typedef union { BITS bits; uchar bytes[sizeof(BITS)]; } split;

void put(global uchar *place, BITS bits) {
    const split value = { bits };
    for (int at = 0; at < sizeof(BITS); at++) place[at] = value.bytes[at];
}

kernel void fill_field(FIELD, ulong pattern) {
    EACH(i, n) put(PLACE(i), (BITS)pattern);
}

kernel void scatter(global const BITS *data, FIELD) {
    EACH(i, n) put(PLACE(i), data[i]);
}

kernel void gather(global BITS *data, FIELD) {
    EACH(i, n) {
        global const uchar *place = PLACE(i);
        split value;
        for (int at = 0; at < sizeof(BITS); at++) value.bytes[at] = place[at];
        data[i] = value.bits;
    }
}

// Uniform over [low, low + span). An element depends on `key` and its index alone.
number drawn(ulong i, ulong key, ulong low, ulong span) {
    const uint random = scramble(salt(i) + (uint)key);
    const ulong wide = (ulong)random << 32 | scramble(random ^ (uint)(key >> 32));
#if FLOAT_BITS
    // An odd numerator keeps the fraction off 0 and 1.
    const real fraction = FLOAT_BITS == 64 ? (real)(long)(wide >> 11 | 1) * 0x1p-53f : (real)(int)(random >> 8 | 1) * 0x1p-24f;
    return REAL_FROM(low) + fraction * REAL_FROM(span);
#else
    return low + (span >> 32 ? mul_hi(wide, span) : (random * span) >> 32);
#endif
}

// One of the numbers below `count`.
uint choice(ulong i, ulong key, ulong count) { return mul_hi(scramble(salt(i) + (uint)key), (uint)count); }

kernel void generate(global BITS *data, ulong n, ulong key, ulong low, ulong span) {
    EACH(i, n) WRITE(data, i, drawn(i, key, low, span));
}

#if FLOAT_BITS
// By the method of Box and Muller.
kernel void generate_normal(global BITS *data, ulong n, ulong key, ulong mean, ulong deviation) {
    EACH(i, n) {
        const real share = drawn(i, key, 0, WORD_FROM((real)1)), turns = drawn(i, ~key, 0, WORD_FROM((real)2));
        WRITE(data, i, REAL_FROM(mean) + REAL_FROM(deviation) * sqrt(-2 * log(share)) * cospi(turns));
    }
}
#endif

// As `generate`, but the element at `place` has bounds of its own.
kernel void generate_skewed(global BITS *data, ulong n, ulong key, ulong low, ulong span,
                            ulong place, ulong its_low, ulong its_span) {
    EACH(i, n) WRITE(data, i, drawn(i, key, i == place ? its_low : low, i == place ? its_span : span));
}

// `Layout` in draw.rs explains the arguments.
kernel void generate_pattern(global BITS *data, ulong n, ulong key, ulong low, ulong span,
                             ulong step, ulong first_multiple, ulong multiples,
                             ulong zero, ulong zero_span,
                             ulong places_key, ulong stride, ulong ends, ulong block,
                             ulong thinning_mask, ulong thinning_bits) {
    EACH(i, n) {
        const uint place = scramble(salt(i) + (uint)places_key);
        const bool is_edge = (i < ends) | (n - i <= ends) | (((i + 1) & (block - 1)) < 2);
        const bool is_placed = (is_edge | ((place & (uint)(stride - 1)) == 0))
            & ((scramble(place + 1) & (uint)thinning_mask) == (uint)thinning_bits);
        long multiple = (long)first_multiple + choice(i, key, multiples);
        multiple += ((long)first_multiple < 0) & (multiple >= 0);
        const number other = drawn(i, key, is_placed ? low : zero, is_placed ? span : zero_span);
        WRITE(data, i, is_placed & (multiples > 0) ? (number)multiple * NUMBER_FROM(step) : other);
    }
}

// Moves each element that is not 0 a little, and never out of [low, low + span). An integer moves by
// 1 at most. A float moves by up to `share` of `reach`, or of itself if the span is 0. The
// opposite `share` gives the opposite moves.
kernel void nudge(global BITS *data, ulong n, ulong key, ulong low, ulong span, ulong reach, ulong share) {
    EACH(i, n) {
        const number value = READ(data, i);
#if FLOAT_BITS
        const real from = REAL_FROM(low), width = REAL_FROM(span);
        const real move = REAL_FROM(share) * ((real)choice(i, key, 1 << 24) * 0x1p-23f - 1);
        const real moved = value + move * (width > 0 ? REAL_FROM(reach) : value);
        const bool fits = width > 0 ? (moved > from) & (moved < from + width) : isfinite(moved);
#else
        const ulong moved = value + ((long)choice(i, key, 3) - 1) * (REAL_FROM(share) > 0 ? 1 : -1);
        const bool fits = moved - low < span;
#endif
        if (fits && value != 0) WRITE(data, i, moved);
    }
}

// A checksum that any change to one element alters. Without `is_ordered`, moving elements does not.
kernel void digest(global ulong8 *tallies, global const BITS *data, ulong n, ulong is_ordered) {
    uint sum = 0;
    EACH(i, n) {
        const uint mixed = scramble((uint)data[i] + (is_ordered ? salt(i) : 1));
        sum += sizeof(BITS) == 8 ? scramble(mixed ^ (uint)((ulong)data[i] >> 32)) : mixed;
    }
    REPORT(sum, 0, 0, 0, 0)
}

#if FLOAT_BITS
#define MANTISSA_BITS (FLOAT_BITS == 16 ? 10 : FLOAT_BITS == 32 ? 23 : 52)
#define MAGNITUDE(bits) ((bits) & (((BITS)1 << (FLOAT_BITS - 1)) - 1))
#define INFINITE (MAGNITUDE((BITS)-1) >> MANTISSA_BITS << MANTISSA_BITS)

// Any buffer's poison, or what arithmetic makes of it, which differs in the sign and the quiet bit.
bool is_from_poison(BITS bits, BITS poison) {
    return (MAGNITUDE(bits ^ poison) & ~((BITS)1 << (MANTISSA_BITS - 1))) < 0x80;
}

// Tallies the non-zero elements whose biased exponent is under `limit`, the sum of those exponents,
// and the first NaN that should not be there.
kernel void survey(global ulong8 *tallies, global const BITS *data, ulong n, ulong limit,
                   ulong poison, ulong allows_nan) {
    ulong counted = 0, exponents = 0, nans = 0, first = ULONG_MAX;
    EACH(i, n) {
        const BITS magnitude = MAGNITUDE(data[i]);
        const bool counts = (magnitude != 0) & (magnitude >> MANTISSA_BITS < (BITS)limit) & (data[i] != (BITS)poison);
        counted += counts;
        exponents += counts ? magnitude >> MANTISSA_BITS : 0;
        nans += (magnitude > INFINITE) & (data[i] != (BITS)poison);
    }
    if (nans > 0) {
        EACH(i, n) {
            const bool is_nan = MAGNITUDE(data[i]) > INFINITE && data[i] != (BITS)poison;
            if (is_nan && (!allows_nan || is_from_poison(data[i], poison))) first = min(first, i);
        }
    }
    REPORT(counted, exponents, ~first, 0, 0)
}

// A result of 0 may have been cut off, as by max(x, 0), and then says nothing of the slope.
real change(real from, real to) { return to != 0 && isfinite(to) ? fabs(to - from) : INFINITY; }

// Raises each element's sensitivity to what two opposite nudges did to it. The smaller change counts,
// since a jump lies on one side only.
kernel void sense(global real *sensitivity, global const BITS *centre, global const BITS *one,
                  global const BITS *other, ulong n, ulong gain, ulong is_first) {
    EACH(i, n) {
        const real from = READ(centre, i);
        const real least = fmin(change(from, READ(one, i)), change(from, READ(other, i))) * REAL_FROM(gain);
        sensitivity[i] = fmax(is_first ? 0 : sensitivity[i], least < INFINITY ? least : 0);
    }
}
#endif

// `Tolerance` in harness.rs explains these.
#define TOLERANCE ulong rtol, ulong atol, ulong least, ulong most, ulong poison, ulong allows_nan, ulong allows_overflow
#define DIFFERS(i) differs(actual, expected, sensitivity, i, rtol, atol, least, most, poison, allows_nan, allows_overflow)

real gap(global const BITS *actual, global const BITS *expected, ulong i) {
#if FLOAT_BITS
    return fabs(READ(actual, i) - READ(expected, i));
#else
    const ELEMENT got = READ(actual, i), wanted = READ(expected, i);
    return (BITS)((BITS)max(got, wanted) - (BITS)min(got, wanted));
#endif
}

real margin(global const real *sensitivity, ulong i, ulong least, ulong most) {
    return most > least ? clamp(sensitivity[i], REAL_FROM(least), REAL_FROM(most)) : REAL_FROM(least);
}

// An element passes if its bits are equal, which covers poison that must stay, or if it is close.
bool differs(global const BITS *actual, global const BITS *expected, global const real *sensitivity,
             ulong i, TOLERANCE) {
    const real error = gap(actual, expected, i), size = fabs((real)READ(expected, i));
    const real allowed = REAL_FROM(atol) + REAL_FROM(rtol) * size + REAL_FROM(rtol) * margin(sensitivity, i, least, most);
    bool passes = (actual[i] == expected[i]) | ((error <= allowed) & (error < INFINITY));
#if FLOAT_BITS
    const BITS got = MAGNITUDE(actual[i]), wanted = MAGNITUDE(expected[i]);
    const bool may_be_nan = ((allows_nan != 0) & (wanted > INFINITE) & (expected[i] != (BITS)poison))
        | ((allows_overflow != 0) & (wanted == INFINITE));
    passes |= may_be_nan & (got > INFINITE) & !is_from_poison(actual[i], poison);
#endif
    return !passes;
}

// Tallies the elements that differ, the first of them, their largest error, and the `rtol` that they
// need. The bits of floats that are not negative are in the order of their values.
kernel void compare(global ulong8 *tallies, global const BITS *actual, global const BITS *expected,
                    global const real *sensitivity, ulong n, TOLERANCE) {
    ulong count = 0, first = ULONG_MAX;
    real largest = 0, needed = 0;
    EACH(i, n) count += DIFFERS(i);
    if (count > 0) {
        EACH(i, n) if (DIFFERS(i)) {
            const real error = fmin(gap(actual, expected, i), (real)INFINITY);
            const real size = fabs((real)READ(expected, i)) + margin(sensitivity, i, least, most);
            first = min(first, i);
            largest = fmax(largest, error);
            needed = fmax(needed, fmin((error - REAL_FROM(atol)) / size, (real)INFINITY));
        }
    }
    REPORT(count, 0, ~first, WORD_FROM(largest), WORD_FROM(needed))
}

// Takes a time that grows with `n`, for comparing the device's clock with the host's.
kernel void spin(global ulong8 *tallies, ulong n) {
    uint state = get_global_id(0);
    EACH(i, n) state = scramble(state + 1);
    if (state == 0 || get_global_id(0) == 0) tallies[0].s0 = state;
}
