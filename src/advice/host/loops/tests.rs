use super::*;

#[test]
fn every_built_in_kernel_has_a_loop() {
    for kernel in BuiltIn::ALL {
        let problem = Problem::new().size("m", 3).size("n", 3).size("k", 5);
        let job = job::<f32>(kernel, &problem).unwrap_or_else(|| panic!("{}", kernel.name()));
        assert_eq!(job.rows, 3);
        (job.part)(2)();
    }
}

#[test]
fn the_loops_compute_what_the_kernels_describe() {
    let (mut x, mut y) = ([8.0f32, 4.0], [1.0, 2.0]);
    axpy(&mut x, &y, 0.5);
    assert_eq!(x, [7.5, 3.0]);
    multiply(&mut y, &x, &[2.0, 4.0]);
    assert_eq!(y, [15.0, 12.0]);
    ratio_update(&mut x, &mut y, 1.5, 2.0);
    assert_eq!((x, y), ([5.0, 2.0], [5.0, 8.0]));
    assert_eq!(sum(&(1..=100).map(f64::from).collect::<Vec<_>>()), 5050.0);
    let mut c = [9.0f32; 3];
    matmul(&mut c, &[1.0, 2.0], &[1.0, 2.0, 3.0, 4.0, 5.0, 6.0], 3, 2);
    assert_eq!(c, [9.0, 12.0, 15.0]);
}
