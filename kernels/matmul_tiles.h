// The families that suit GPUs: the work-items of a group share tiles of a and b in local memory.
// TILES multiplies them with plain arithmetic. MMA uses the f64 matrix units of NVIDIA's GPUs from
// compute capability 9.0 on, through inline PTX, and does not build elsewhere.
//
// STAGING  local buffers for each tile. With two, used in turn, a tile needs one barrier less.
// UNROLL   tiles in one turn of the main loop.
//
// Ragged edges cost nothing in the main loop. Rows and columns past the end are clamped to the last
// valid one and never stored, and the one tile that k does not fill is taken first.

#define LANES_M (GROUP_M / ITEM_M)
#define LANES_N (GROUP_N / ITEM_N)
#define GROUP (LANES_M * LANES_N)
// 32 neighbouring work-items form a patch this many wide. The squarer it is, the fewer distinct
// values they read from local memory together. The matrix units give their results in rows of four.
#define PATCH_N (FAMILY == MMA ? 4 : 8)
#define A_LOADS (GROUP_M * GROUP_K / A_WIDTH / GROUP)
#define B_LOADS (GROUP_N * GROUP_K / B_WIDTH / GROUP)
// a's tile is stored transposed. The padding spreads its columns over the memory banks.
#define A_PITCH (GROUP_M + WIDTH)
// For the matrix units, a patch reads four rows of b's tile at once.
#define B_PADDING (FAMILY == MMA ? WIDTH : 0)
#define B_PITCH (GROUP_N + B_PADDING)

// Where this work-item's j-th load of a tile lies in that tile.
#define A_ROW(j) ((me + (j) * GROUP) / (GROUP_K / A_WIDTH))
#define A_DEPTH (me % (GROUP_K / A_WIDTH) * A_WIDTH)
#define B_DEPTH(j) ((me + (j) * GROUP) / (GROUP_N / B_WIDTH))
#define B_COLUMN(j) ((me + (j) * GROUP) % (GROUP_N / B_WIDTH) * B_WIDTH)

// Where this work-item's i-th row and column lie in the tile of c: in runs of one vector, spread
// so that neighbouring work-items read neighbouring vectors.
#define OWN_ROW(i) (((i) / WIDTH * LANES_M + lane_m) * WIDTH + (i) % WIDTH)
#define OWN_COLUMN(i) (((i) / WIDTH * LANES_N + lane_n) * WIDTH + (i) % WIDTH)

typedef union { a_vector all; REAL lane[A_WIDTH]; } a_load;
typedef union { vector vectors[ITEM_M / WIDTH]; REAL lane[ITEM_M]; } a_slice;
typedef union { vector vectors[ITEM_N / WIDTH]; b_vector stores[ITEM_N / B_WIDTH]; REAL lane[ITEM_N]; } b_slice;

#if FAMILY == MMA
// One instruction adds a 16 x 8 block of a times an 8 x 8 block of b, spread over a patch. A work-item
// gives two depths of two rows of a and of one column of b, and gets two columns of those rows.
#define MULTIPLY_TILE                                                                                   \
    UNROLLED(step, GROUP_K / 8) {                                                                       \
        const uint depth = step * 8 + me % 4 * 2;                                                       \
        local const REAL *column = (local const REAL *)b_tile[buffer] + lane_n / 4 * 8 + me % 32 / 4;   \
        REAL from_b[2][ITEM_N / 2];                                                                     \
        UNROLLED(row, 2) UNROLLED(j, ITEM_N / 2) from_b[row][j] = column[(depth + row) * B_PITCH + j * 2 * LANES_N]; \
        UNROLLED(i, ITEM_M / 2) {                                                                       \
            const vector near = a_tile[buffer][depth * (A_PITCH / 2) + i * LANES_M + lane_m];           \
            const vector far = a_tile[buffer][(depth + 1) * (A_PITCH / 2) + i * LANES_M + lane_m];      \
            UNROLLED(j, ITEM_N / 2)                                                                     \
                __asm__ __volatile__("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 "                \
                    "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"                   \
                    : "+d"(totals[2 * i].lane[2 * j]), "+d"(totals[2 * i].lane[2 * j + 1]),             \
                      "+d"(totals[2 * i + 1].lane[2 * j]), "+d"(totals[2 * i + 1].lane[2 * j + 1])      \
                    : "d"(near.x), "d"(near.y), "d"(far.x), "d"(far.y), "d"(from_b[0][j]), "d"(from_b[1][j])); \
        }                                                                                               \
    }
#else
// Back and forth along the shorter side, so that each product shares a factor with the one before.
#define SHORTER (ITEM_N <= ITEM_M ? ITEM_N : ITEM_M)
#define MULTIPLY_TILE                                                                                                    \
    UNROLLED(depth, GROUP_K) {                                                                                           \
        a_slice from_a;                                                                                                  \
        b_slice from_b;                                                                                                  \
        UNROLLED(i, ITEM_M / WIDTH) from_a.vectors[i] = a_tile[buffer][depth * (A_PITCH / WIDTH) + i * LANES_M + lane_m]; \
        UNROLLED(j, ITEM_N / WIDTH) from_b.vectors[j] = b_tile[buffer][depth * (B_PITCH / WIDTH) + j * LANES_N + lane_n]; \
        UNROLLED(line, ITEM_M * ITEM_N / SHORTER) UNROLLED(turn, SHORTER) {                                              \
            const int along = line % 2 ? SHORTER - 1 - turn : turn;                                                      \
            const int i = ITEM_N <= ITEM_M ? line : along, j = ITEM_N <= ITEM_M ? along : line;                          \
            totals[i].lane[j] += from_a.lane[i] * from_b.lane[j];                                                        \
        }                                                                                                                \
    }
#endif

#define STAGE_TILE                                                                                    \
    UNROLLED(j, A_LOADS) UNROLLED(lane, A_WIDTH)                                                      \
        ((local REAL *)a_tile[buffer])[(A_DEPTH + lane) * A_PITCH + A_ROW(j)] = next_a[j].lane[lane]; \
    UNROLLED(j, B_LOADS)                                                                              \
        ((local b_vector *)b_tile[buffer])[me + j * GROUP + B_DEPTH(j) * (B_PADDING / B_WIDTH)] = next_b[j]; \
    barrier(CLK_LOCAL_MEM_FENCE);

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void matmul_tiles(OPERANDS) {
    const uint me = get_local_id(0), patch = me / 32;
    const uint lane_n = patch % (LANES_N / PATCH_N) * PATCH_N + me % PATCH_N;
    const uint lane_m = patch / (LANES_N / PATCH_N) * (32 / PATCH_N) + me % 32 / PATCH_N;
    const uint across = (n + GROUP_N - 1) / GROUP_N, tile = get_group_id(0);
    const ulong top = (ulong)(tile / across) * GROUP_M, left = (ulong)(tile % across) * GROUP_N;
    b_slice totals[ITEM_M];
    UNROLLED(i, ITEM_M) UNROLLED(j, ITEM_N) totals[i].lane[j] = 0;

    local vector a_tile[STAGING][GROUP_K * A_PITCH / WIDTH], b_tile[STAGING][GROUP_K * B_PITCH / WIDTH];
    global const REAL *a_at[A_LOADS], *b_at[B_LOADS];
    a_load next_a[A_LOADS];
    b_vector next_b[B_LOADS];
    const uint ragged = (PART_DEPTHS - 1) % GROUP_K + 1;
    UNROLLED(j, A_LOADS) {
        a_at[j] = a + min(top + A_ROW(j), m - 1) * k + PART_START + A_DEPTH;
        next_a[j].all = A_DEPTH < ragged ? *(global const a_vector *)a_at[j] : (a_vector)0;
        a_at[j] += ragged;
    }
    UNROLLED(j, B_LOADS) {
        b_at[j] = b + (PART_START + B_DEPTH(j)) * n + min(left + B_COLUMN(j), n - B_WIDTH);
        next_b[j] = B_DEPTH(j) < ragged ? *(global const b_vector *)b_at[j] : (b_vector)0;
        b_at[j] += ragged * n;
    }

    uint buffer = 0;
    STAGE_TILE
#if UNROLL == 2
#pragma unroll 2
#endif
    for (uint tiles_left = (PART_DEPTHS - 1) / GROUP_K + 1; tiles_left > 0; tiles_left--) {
        if (tiles_left > 1) {
            UNROLLED(j, A_LOADS) {
                next_a[j].all = *(global const a_vector *)a_at[j];
                a_at[j] += GROUP_K;
            }
            UNROLLED(j, B_LOADS) {
                next_b[j] = *(global const b_vector *)b_at[j];
                b_at[j] += GROUP_K * n;
            }
        }
        MULTIPLY_TILE
        if (STAGING == 1) barrier(CLK_LOCAL_MEM_FENCE);
        buffer ^= STAGING - 1;
        STAGE_TILE
    }

    // A 1 that the compiler cannot see through. Totals that are stored as they are must sit in
    // consecutive registers, which made the best shapes about 3% slower on an NVIDIA H200.
    const REAL one = min(k, 1ul);
    UNROLLED(i, ITEM_M) UNROLLED(j, ITEM_N / B_WIDTH) {
        const ulong row = top + OWN_ROW(i), column = left + OWN_COLUMN(j * B_WIDTH);
        if (row < m && column < n) *(global b_vector *)(PART_RESULT + row * n + column) = totals[i].stores[j] * one;
    }
}
