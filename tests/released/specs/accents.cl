// Größe × 2, café
// € ‚ ƒ „ … † ‡ ˆ ‰ Š ‹ Œ Ž ‘ ’ “ ” • – — ˜ ™ š › œ ž Ÿ
kernel void accents(global int *y) { y[get_global_id(0)] = 2; }
