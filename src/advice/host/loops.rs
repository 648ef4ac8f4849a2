//! The built-in kernels as plain loops for the host, which `cltune advise` compares a device with.
//!
//! They are what a careful programmer would write: no intrinsics and no cache blocking, but in an
//! order that the compiler can vectorise.

use super::{HostWork, Part, part};
use crate::spec::builtin::BuiltIn;
use crate::spec::problem::Problem;
use std::hint::black_box;
use std::ops::{Add, Div, Mul, Sub};
use std::sync::Arc;

pub(super) trait Real:
    Copy
    + Send
    + Sync
    + 'static
    + From<f32>
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
{
}

impl Real for f32 {}
impl Real for f64 {}

/// Scalars are 1, so that data which is updated again and again never turns denormal.
pub(super) fn job<T: Real>(kernel: BuiltIn, problem: &Problem) -> Option<HostWork> {
    let size = |name| problem.sizes.get(name).map(|&size| size as usize);
    let (n, one) = (size("n")?, black_box(T::from(1.0)));
    let by_element = |make: Box<dyn Fn(Vec<T>) -> Part + Sync>| {
        Some(HostWork { rows: n, part: Box::new(move |rows| make(vec![one; rows])) })
    };
    match kernel {
        BuiltIn::Copy => by_element(Box::new(|x| {
            let mut y = x.clone();
            part(move || y.copy_from_slice(&x))
        })),
        BuiltIn::Axpy => by_element(Box::new(move |row| {
            let mut coef = row.clone();
            part(move || axpy(&mut coef, &row, one))
        })),
        BuiltIn::Multiply => by_element(Box::new(|a| {
            let (b, mut c) = (a.clone(), a.clone());
            part(move || multiply(&mut c, &a, &b))
        })),
        BuiltIn::Sum => by_element(Box::new(|x| part(move || sum(&x)))),
        BuiltIn::RatioUpdate => by_element(Box::new(move |mut ratios| {
            let mut rhs = ratios.clone();
            part(move || ratio_update(&mut ratios, &mut rhs, one, one))
        })),
        BuiltIn::Matmul => {
            let k = size("k")?;
            let b: Arc<[T]> = vec![one; k * n].into();
            let rows_of_c = move |rows| {
                let (a, b, mut c) = (vec![one; rows * k], b.clone(), vec![one; rows * n]);
                part(move || matmul(&mut c, &a, &b, n, k))
            };
            Some(HostWork { rows: size("m")?, part: Box::new(rows_of_c) })
        }
    }
}

#[inline(always)]
fn axpy<T: Real>(coef: &mut [T], row: &[T], ratio: T) {
    coef.iter_mut().zip(row).for_each(|(coef, &row)| *coef = *coef - row * ratio);
}

#[inline(always)]
fn multiply<T: Real>(c: &mut [T], a: &[T], b: &[T]) {
    c.iter_mut().zip(a).zip(b).for_each(|((c, &a), &b)| *c = a * b);
}

/// With one total, each addition would wait for the last.
#[inline(always)]
fn sum<T: Real>(x: &[T]) -> T {
    let zero = T::from(0.0);
    let (mut totals, (runs, rest)) = ([zero; 32], x.as_chunks::<32>());
    for run in runs {
        totals.iter_mut().zip(run).for_each(|(total, &value)| *total = *total + value);
    }
    totals.iter().chain(rest).fold(zero, |total, &value| total + value)
}

#[inline(always)]
fn ratio_update<T: Real>(ratios: &mut [T], rhs: &mut [T], c: T, r: T) {
    for (ratio, rhs) in ratios.iter_mut().zip(rhs) {
        *ratio = *ratio / c;
        *rhs = *rhs - *ratio * r;
    }
}

#[inline(always)]
fn matmul<T: Real>(c: &mut [T], a: &[T], b: &[T], n: usize, k: usize) {
    for (c, a) in c.chunks_exact_mut(n).zip(a.chunks_exact(k)) {
        c.fill(T::from(0.0));
        for (&a, b) in a.iter().zip(b.chunks_exact(n)) {
            c.iter_mut().zip(b).for_each(|(c, &b)| *c = *c + a * b);
        }
    }
}

#[cfg(test)]
mod tests;
