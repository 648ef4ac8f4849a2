use super::*;

#[test]
fn a_cpu_is_disturbed_by_a_load_that_leaves_a_gpu_alone() {
    assert!(is_busy(&[4; 8], 16, true));
    assert!(!is_busy(&[4; 8], 16, false));
    assert!(is_busy(&[16; 8], 16, false));
}

#[test]
fn neither_a_short_burst_nor_a_lack_of_counts_is_a_busy_machine() {
    assert!(!is_busy(&[0, 0, 9, 9, 0, 0, 0, 0], 2, true));
    assert!(!is_busy(&[], 2, true));
}

#[test]
fn only_a_large_share_of_this_sweep_s_ticks_is_a_busy_host() {
    let first = [90_000, 40_000];
    assert!(is_host_busy(first, [90_400, 40_100]));
    assert!(!is_host_busy(first, [90_400, 40_020]));
    assert!(!is_host_busy(first, [90_010, 40_005]));
}
