// The family that suits CPUs: groups of one work-item, so no barriers, and caches in place of local
// memory. b is first copied into panels ITEM_N wide, so that the inner loop reads it in a straight line.
// TILE_K rows of a panel stay in the first cache while TILE_M rows of a go past them.

#define ROW_VECTORS (ITEM_N / WIDTH)
#define BLOCK_M ((TILE_M + ITEM_M - 1) / ITEM_M * ITEM_M)
// The rows of b that one work-item packs. matmul.toml launches them by the same number.
#define PACKED_ROWS 16

#if WIDTH == 1
#define LOAD(from) (*(from))
#define STORE(value, to) (*(to) = (value))
#else
#define LOAD(from) PASTE(vload, WIDTH)(0, from)
#define STORE(value, to) PASTE(vstore, WIDTH)(value, 0, to)
#endif

typedef union { vector all; REAL lane[WIDTH]; } lanes;

// The vector at `column` of a row of n, with zeros past the row's end.
vector load_within(global const REAL *row, ulong column, ulong n) {
    if (column + WIDTH <= n) return LOAD(row + column);
    lanes part;
    for (int lane = 0; lane < WIDTH; lane++) part.lane[lane] = column + lane < n ? row[column + lane] : 0;
    return part.all;
}

void store_within(vector value, global REAL *row, ulong column, ulong n) {
    if (column + WIDTH <= n) {
        STORE(value, row + column);
        return;
    }
    const lanes part = {value};
    for (int lane = 0; column + lane < n; lane++) row[column + lane] = part.lane[lane];
}

kernel void matmul_pack(global REAL *panels, global const REAL *b, ulong n, ulong k) {
    const ulong first = get_global_id(0) * PACKED_ROWS, end = min(k, first + PACKED_ROWS);
    for (ulong left = 0; left < n; left += ITEM_N)
        for (ulong depth = first; depth < end; depth++)
            UNROLLED(j, ROW_VECTORS) VECTORS(panels + left * k + depth * ITEM_N)[j] = load_within(b + depth * n, left + j * WIDTH, n);
}

// Adds `depths` products to each element of a block. The block comes and goes through memory, and
// the edges are handled elsewhere: otherwise LLVM keeps masks in registers and spills the totals.
__attribute__((noinline))
void multiply_block(vector block[ITEM_M][ROW_VECTORS], global const REAL *rows[ITEM_M], global const vector *panel,
                    ulong depths) {
    vector totals[ITEM_M][ROW_VECTORS];
    UNROLLED(i, ITEM_M) UNROLLED(j, ROW_VECTORS) totals[i][j] = block[i][j];
    _Pragma("unroll 2") for (ulong depth = 0; depth < depths; depth++, panel += ROW_VECTORS)
        UNROLLED(i, ITEM_M) UNROLLED(j, ROW_VECTORS) totals[i][j] += rows[i][depth] * panel[j];
    UNROLLED(i, ITEM_M) UNROLLED(j, ROW_VECTORS) block[i][j] = totals[i][j];
}

kernel void matmul_panels(global REAL *restrict c, global const REAL *restrict a, global const REAL *restrict panels,
                          ulong m, ulong n, ulong k) {
    const ulong across = (n + TILE_N - 1) / TILE_N;
    const ulong block_top = get_global_id(0) / across * BLOCK_M, block_left = get_global_id(0) % across * TILE_N;
    for (ulong start = 0; start < k; start += TILE_K) {
        for (ulong left = block_left; left < min(n, block_left + TILE_N); left += ITEM_N) {
            for (ulong top = block_top; top < min(m, block_top + BLOCK_M); top += ITEM_M) {
                global const REAL *rows[ITEM_M];
                vector block[ITEM_M][ROW_VECTORS];
                _Pragma("unroll 1") for (int i = 0; i < ITEM_M; i++) {
                    // A row past the end is the last one again, and is not stored.
                    const ulong row = min(top + i, m - 1);
                    rows[i] = a + row * k + start;
                    UNROLLED(j, ROW_VECTORS) block[i][j] = start ? load_within(c + row * n, left + j * WIDTH, n) : (vector)0;
                }
                multiply_block(block, rows, CONST_VECTORS(panels + left * k + start * ITEM_N), min((ulong)TILE_K, k - start));
                for (ulong i = 0; i < min((ulong)ITEM_M, m - top); i++)
                    UNROLLED(j, ROW_VECTORS) store_within(block[i][j], c + (top + i) * n, left + j * WIDTH, n);
            }
        }
    }
}
