// Each kernel is right as it stands, and its argument `way` switches on one fault or one right
// variant. So all of a kernel's ways share one build.
//
// The benchmark finds the ways by these macros, and numbers them from 2 in an enum. Way 0 is the
// baseline. Way 1 is the right kernel, which the spec launches in groups of another size.
//
// A fault must end, and must stay within a few hundred elements after a buffer's end.
#define FAULT(kind, name) (way == kind##_##name)
#define VARIANT(name) (way == right_##name)

// Makes the baseline many times slower than any other way, so that a fault wins if it is accepted.
void delay_baseline(uint way) {
    if (way == 0 && get_global_id(0) == 0 && get_global_id(1) == 0)
        for (volatile uint turn = 0; turn < 2000000; turn++);
}

uint round_down(uint value, uint multiple) { return value / multiple * multiple; }
uint round_up(uint value, uint multiple) { return round_down(value + multiple - 1, multiple); }

// Where a loop ends if it takes the last tile's length to be `count % tile`, which is 0 for a full
// tile.
uint without_full_last_tile(uint count, uint tile) { return count % tile ? count : count - tile; }

// What is left of a value that is stored as a half.
float as_stored_in_half(float value) { return as_float(as_uint(value) & 0xffffe000u); }
