// The family that suits GPUs: the work-items of a group share tiles of a and b.
//
// STAGING  0: each work-item reads global memory itself.
//          1: tiles go through local memory.
//          2: through two local buffers in turn, which saves a barrier for each tile.
// UNROLL   tiles in one turn of the main loop.
// A_WIDTH, B_WIDTH  WIDTH where rows of a, or of b and c, start on a vector's boundary; else 1.
//
// Ragged edges cost nothing in the main loop. Rows and columns past the end are clamped to the last
// valid one and never stored, and the one tile that k does not fill is taken first.

#define LANES_M (TILE_M / ITEM_M)
#define LANES_N (TILE_N / ITEM_N)
#define GROUP (LANES_M * LANES_N)
// 32 neighbouring work-items form a patch this many wide. The squarer it is, the fewer distinct
// values they read from local memory together.
#define PATCH_N 8
#define A_LOADS (TILE_M * TILE_K / A_WIDTH / GROUP)
#define B_LOADS (TILE_N * TILE_K / B_WIDTH / GROUP)
// a's tile is stored transposed. The padding spreads its columns over the memory banks.
#define A_PITCH (TILE_M + WIDTH)

// Where this work-item's j-th load of a tile lies in that tile.
#define A_ROW(j) ((me + (j) * GROUP) / (TILE_K / A_WIDTH))
#define A_DEPTH (me % (TILE_K / A_WIDTH) * A_WIDTH)
#define B_DEPTH(j) ((me + (j) * GROUP) / (TILE_N / B_WIDTH))
#define B_COLUMN(j) ((me + (j) * GROUP) % (TILE_N / B_WIDTH) * B_WIDTH)

// Where this work-item's i-th row and column lie in the tile of c: in runs of one vector, spread
// so that neighbouring work-items read neighbouring vectors.
#define OWN_ROW(i) (((i) / WIDTH * LANES_M + lane_m) * WIDTH + (i) % WIDTH)
#define OWN_COLUMN(i) (((i) / WIDTH * LANES_N + lane_n) * WIDTH + (i) % WIDTH)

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
typedef union { a_vector all; REAL lane[A_WIDTH]; } a_load;
typedef union { vector vectors[ITEM_M / WIDTH]; REAL lane[ITEM_M]; } a_slice;
typedef union { vector vectors[ITEM_N / WIDTH]; b_vector stores[ITEM_N / B_WIDTH]; REAL lane[ITEM_N]; } b_slice;

// Back and forth along the shorter side, so that each product shares a factor with the one before.
#define SHORTER (ITEM_N <= ITEM_M ? ITEM_N : ITEM_M)
#define MULTIPLY                                                                            \
    UNROLLED(line, ITEM_M * ITEM_N / SHORTER) UNROLLED(turn, SHORTER) {                     \
        const int along = line % 2 ? SHORTER - 1 - turn : turn;                             \
        const int i = ITEM_N <= ITEM_M ? line : along, j = ITEM_N <= ITEM_M ? along : line; \
        totals[i].lane[j] += from_a.lane[i] * from_b.lane[j];                               \
    }

#define STAGE_TILE                                                                                    \
    UNROLLED(j, A_LOADS) UNROLLED(lane, A_WIDTH)                                                      \
        ((local REAL *)a_tile[buffer])[(A_DEPTH + lane) * A_PITCH + A_ROW(j)] = next_a[j].lane[lane]; \
    UNROLLED(j, B_LOADS) ((local b_vector *)b_tile[buffer])[me + j * GROUP] = next_b[j];              \
    barrier(CLK_LOCAL_MEM_FENCE);

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void matmul_tiles(global REAL *restrict c, global const REAL *restrict a, global const REAL *restrict b,
                  ulong m, ulong n, ulong k) {
    const uint me = get_local_id(0), patch = me / 32;
    const uint lane_n = patch % (LANES_N / PATCH_N) * PATCH_N + me % PATCH_N;
    const uint lane_m = patch / (LANES_N / PATCH_N) * (32 / PATCH_N) + me % 32 / PATCH_N;
    const uint across = (n + TILE_N - 1) / TILE_N, tile = get_group_id(0);
    const ulong top = (ulong)(tile / across) * TILE_M, left = (ulong)(tile % across) * TILE_N;
    b_slice totals[ITEM_M];
    UNROLLED(i, ITEM_M) UNROLLED(j, ITEM_N) totals[i].lane[j] = 0;
    a_slice from_a;
    b_slice from_b;

#if STAGING == 0
    for (ulong depth = 0; depth < k; depth++) {
        UNROLLED(i, ITEM_M) from_a.lane[i] = a[min(top + OWN_ROW(i), m - 1) * k + depth];
        UNROLLED(j, ITEM_N / B_WIDTH) from_b.stores[j] =
            *(global const b_vector *)(b + depth * n + min(left + OWN_COLUMN(j * B_WIDTH), n - B_WIDTH));
        MULTIPLY
    }
#else
    local vector a_tile[STAGING][TILE_K * A_PITCH / WIDTH], b_tile[STAGING][TILE_K * TILE_N / WIDTH];
    global const REAL *a_at[A_LOADS], *b_at[B_LOADS];
    a_load next_a[A_LOADS];
    b_vector next_b[B_LOADS];
    const uint ragged = (k - 1) % TILE_K + 1;
    UNROLLED(j, A_LOADS) {
        a_at[j] = a + min(top + A_ROW(j), m - 1) * k + A_DEPTH;
        next_a[j].all = A_DEPTH < ragged ? *(global const a_vector *)a_at[j] : (a_vector)0;
        a_at[j] += ragged;
    }
    UNROLLED(j, B_LOADS) {
        b_at[j] = b + B_DEPTH(j) * n + min(left + B_COLUMN(j), n - B_WIDTH);
        next_b[j] = B_DEPTH(j) < ragged ? *(global const b_vector *)b_at[j] : (b_vector)0;
        b_at[j] += ragged * n;
    }

    uint buffer = 0;
    STAGE_TILE
#if UNROLL == 2
#pragma unroll 2
#endif
    for (uint tiles_left = (k - 1) / TILE_K + 1; tiles_left > 0; tiles_left--) {
        if (tiles_left > 1) {
            UNROLLED(j, A_LOADS) {
                next_a[j].all = *(global const a_vector *)a_at[j];
                a_at[j] += TILE_K;
            }
            UNROLLED(j, B_LOADS) {
                next_b[j] = *(global const b_vector *)b_at[j];
                b_at[j] += TILE_K * n;
            }
        }
        UNROLLED(depth, TILE_K) {
            UNROLLED(i, ITEM_M / WIDTH) from_a.vectors[i] = a_tile[buffer][depth * (A_PITCH / WIDTH) + i * LANES_M + lane_m];
            UNROLLED(j, ITEM_N / WIDTH) from_b.vectors[j] = b_tile[buffer][depth * (TILE_N / WIDTH) + j * LANES_N + lane_n];
            MULTIPLY
        }
        if (STAGING == 1) barrier(CLK_LOCAL_MEM_FENCE);
        buffer ^= STAGING - 1;
        STAGE_TILE
    }
#endif

    // A 1 that the compiler cannot see through. Totals that are stored as they are must sit in
    // consecutive registers, which made the best shapes about 3% slower on an NVIDIA H200.
    const REAL one = min(k, 1ul);
    UNROLLED(i, ITEM_M) UNROLLED(j, ITEM_N / B_WIDTH) {
        const ulong row = top + OWN_ROW(i), column = left + OWN_COLUMN(j * B_WIDTH);
        if (row < m && column < n) *(global b_vector *)(c + row * n + column) = totals[i].stores[j] * one;
    }
}
