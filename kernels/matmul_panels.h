// The family that suits CPUs: groups of one work-item, so no barriers, and caches in place of local
// memory. A panel is ITEM_N columns of b. `block_k` of its rows stay in the first cache while `block_m`
// rows of a go past them. The blocks' sizes are arguments, so that trying others needs no build.
//
// STAGING  1: b is first packed, so that the inner loop reads a panel in a straight line.
//          0: it is read where it is, which is less work if m is small.

#define ROW_VECTORS (ITEM_N / WIDTH)
// The rows of b that one work-item packs. matmul.toml launches them by the same number.
#define PACKED_ROWS 16

#define LOAD(from) PASTE(vload, WIDTH)(0, from)
#define STORE(value, to) PASTE(vstore, WIDTH)(value, 0, to)

// On AVX-512, LLVM splits vectors into halves of 256 bits unless a function asks for more. The totals
// then need twice the registers, and spill.
#define INNER_LOOP __attribute__((noinline))
#ifdef __has_attribute
#if __has_attribute(min_vector_width)
#undef INNER_LOOP
#define INNER_LOOP __attribute__((noinline, min_vector_width(8 * sizeof(vector))))
#endif
#endif

typedef union { vector all; REAL lane[WIDTH]; } lanes;

// The vector at `column` of a row of n, with zeros past the row's end.
vector load_within(global const REAL *row, ulong column, ulong n) {
    if (column + WIDTH <= n) return LOAD(row + column);
    lanes part = {(vector)0};
    for (int lane = 0; column + lane < n; lane++) part.lane[lane] = row[column + lane];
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

#if STAGING
kernel void matmul_pack(global REAL *panels, global const REAL *b, ulong n, ulong k) {
    const ulong first = get_global_id(0) * PACKED_ROWS, end = min(k, first + PACKED_ROWS);
    for (ulong left = 0; left < n; left += ITEM_N)
        for (ulong depth = first; depth < end; depth++)
            UNROLLED(j, ROW_VECTORS) VECTORS(panels + left * k + depth * ITEM_N)[j] = load_within(b + depth * n, left + j * WIDTH, n);
}
#define PANEL_VECTOR(depth, j) CONST_VECTORS(panel)[(depth) * ROW_VECTORS + (j)]
#else
#define PANEL_VECTOR(depth, j) LOAD(panel + (depth) * n + (j) * WIDTH)
#endif

// Sets each element of a block to the sum of `depths` products. The block goes through memory, and
// the edges are handled elsewhere: otherwise LLVM keeps masks in registers and spills the totals.
INNER_LOOP
void multiply_block(vector block[ITEM_M][ROW_VECTORS], global const REAL *rows[ITEM_M], global const REAL *panel,
                    ulong depths, ulong n) {
    vector totals[ITEM_M][ROW_VECTORS];
    UNROLLED(i, ITEM_M) UNROLLED(j, ROW_VECTORS) totals[i][j] = 0;
    _Pragma("unroll 2") for (ulong depth = 0; depth < depths; depth++)
        UNROLLED(i, ITEM_M) UNROLLED(j, ROW_VECTORS) totals[i][j] += rows[i][depth] * PANEL_VECTOR(depth, j);
    UNROLLED(i, ITEM_M) UNROLLED(j, ROW_VECTORS) block[i][j] = totals[i][j];
}

// The same for the last panel of a b that is not packed, which has only `columns`.
INNER_LOOP
void multiply_edge(vector block[ITEM_M][ROW_VECTORS], global const REAL *rows[ITEM_M], global const REAL *panel,
                   ulong depths, ulong n, ulong columns) {
    for (int j = 0; j * WIDTH < columns; j++) {
        vector totals[ITEM_M];
        UNROLLED(i, ITEM_M) totals[i] = 0;
        for (ulong depth = 0; depth < depths; depth++) {
            const vector from_b = load_within(panel + depth * n, j * WIDTH, columns);
            UNROLLED(i, ITEM_M) totals[i] += rows[i][depth] * from_b;
        }
        UNROLLED(i, ITEM_M) block[i][j] = totals[i];
    }
}

// `b` is the packed one if there is one.
kernel void matmul_panels(OPERANDS, ulong block_m, ulong block_n, ulong block_k) {
    const ulong across = (n + block_n - 1) / block_n, end = PART_START + PART_DEPTHS;
    const ulong block_top = get_global_id(0) / across * block_m, block_left = get_global_id(0) % across * block_n;
    for (ulong start = PART_START; start < end; start += block_k) {
        const ulong depths = min(block_k, end - start);
        for (ulong left = block_left; left < min(n, block_left + block_n); left += ITEM_N) {
            global const REAL *panel = STAGING ? b + left * k + start * ITEM_N : b + start * n + left;
            for (ulong top = block_top; top < min(m, block_top + block_m); top += ITEM_M) {
                global const REAL *rows[ITEM_M];
                vector block[ITEM_M][ROW_VECTORS];
                // A row past the end is the last one again, and is not stored.
                UNROLLED(i, ITEM_M) rows[i] = a + min(top + i, m - 1) * k + start;
                if (STAGING || left + ITEM_N <= n) multiply_block(block, rows, panel, depths, n);
                else multiply_edge(block, rows, panel, depths, n, n - left);
                for (ulong i = 0; i < min((ulong)ITEM_M, m - top); i++) {
                    global REAL *row = PART_RESULT + (top + i) * n;
                    UNROLLED(j, ROW_VECTORS) {
                        const ulong column = left + j * WIDTH;
                        if (column >= n) continue;
                        const vector before = start > PART_START ? load_within(row, column, n) : (vector)0;
                        store_within(before + block[i][j], row, column, n);
                    }
                }
            }
        }
    }
}
