// The family for a GPU where m or n is tiny, and the time goes to reading the large operand once.
// The work-items of a group share the dot products of ITEM_M rows and GROUP_N columns: each takes
// WIDTH of every GROUP_K products, straight from global memory. They add up their totals at the end.
//
// UNROLL  turns of the main loop whose loads go together.

#define LANES_N (GROUP_N / ITEM_N)
#define LANES_K (GROUP_K / WIDTH)
#define GROUP (LANES_N * LANES_K)

typedef union { a_vector loads[WIDTH / A_WIDTH]; REAL lane[WIDTH]; } a_slice;
typedef union { b_vector loads[ITEM_N / B_WIDTH]; REAL lane[ITEM_N]; } b_slice;

// Columns past the end are the last one again, and are not stored.
#define LOAD_B(into, depth)       \
    UNROLLED(j, ITEM_N / B_WIDTH) \
    (into).loads[j] = *(global const b_vector *)(b + (depth) * n + min(left + j * B_WIDTH, n - B_WIDTH));

// Adds the products of `turns` turns, for as long as that many are left.
#define TAKE_TURNS(turns)                                                                                   \
    for (; depth + (turns - 1) * GROUP_K + WIDTH <= end; depth += turns * GROUP_K) {                        \
        a_slice from_a[turns][ITEM_M];                                                                      \
        b_slice from_b[turns][WIDTH];                                                                       \
        UNROLLED(turn, turns) {                                                                             \
            UNROLLED(step, WIDTH) LOAD_B(from_b[turn][step], depth + turn * GROUP_K + step)                 \
            UNROLLED(i, ITEM_M) UNROLLED(load, WIDTH / A_WIDTH)                                             \
                from_a[turn][i].loads[load] = ((global const a_vector *)(rows[i] + depth + turn * GROUP_K))[load]; \
        }                                                                                                   \
        UNROLLED(turn, turns) UNROLLED(step, WIDTH) UNROLLED(i, ITEM_M) UNROLLED(j, ITEM_N)                 \
            totals[i][j] += from_a[turn][i].lane[step] * from_b[turn][step].lane[j];                        \
    }

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void matmul_dots(OPERANDS) {
    const uint me = get_local_id(0), lane_k = me / LANES_N;
    const uint down = (m + ITEM_M - 1) / ITEM_M, block = get_group_id(0);
    const ulong top = (ulong)(block % down) * ITEM_M, left = (ulong)(block / down) * GROUP_N + me % LANES_N * ITEM_N;
    global const REAL *rows[ITEM_M];
    REAL totals[ITEM_M][ITEM_N];
    UNROLLED(i, ITEM_M) {
        rows[i] = a + min(top + i, m - 1) * k;
        UNROLLED(j, ITEM_N) totals[i][j] = 0;
    }

    const ulong end = PART_START + PART_DEPTHS;
    ulong depth = PART_START + lane_k * WIDTH;
#if UNROLL > 1
    TAKE_TURNS(UNROLL)
#endif
    TAKE_TURNS(1)
    // One lane is left with the products that fill no vector.
    for (; depth < end; depth++) {
        b_slice from_b;
        LOAD_B(from_b, depth)
        UNROLLED(i, ITEM_M) UNROLLED(j, ITEM_N) totals[i][j] += rows[i][depth] * from_b.lane[j];
    }

    local REAL shares[ITEM_M][ITEM_N][GROUP / 2];
    for (uint reach = GROUP / 2; reach >= LANES_N; reach /= 2) {
        if (reach <= me && me < 2 * reach) UNROLLED(i, ITEM_M) UNROLLED(j, ITEM_N) shares[i][j][me - reach] = totals[i][j];
        barrier(CLK_LOCAL_MEM_FENCE);
        if (me < reach) UNROLLED(i, ITEM_M) UNROLLED(j, ITEM_N) totals[i][j] += shares[i][j][me];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    UNROLLED(i, ITEM_M) UNROLLED(j, ITEM_N)
        if (lane_k == 0 && top + i < m && left + j < n) PART_RESULT[(top + i) * n + left + j] = totals[i][j];
}
