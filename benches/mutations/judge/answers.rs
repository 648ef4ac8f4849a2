//! Each kernel's right output, computed on the host in double precision or exact integers.

use std::collections::BTreeMap;

#[derive(Default)]
pub struct Inputs<'a> {
    pub sizes: BTreeMap<&'a str, usize>,
    pub scalars: BTreeMap<&'a str, f64>,
    pub buffers: BTreeMap<&'a str, Vec<f64>>,
}

impl Inputs<'_> {
    fn sizes<const N: usize>(&self, names: [&str; N]) -> [usize; N] {
        names.map(|name| self.sizes[name])
    }

    fn scalars<const N: usize>(&self, names: [&str; N]) -> [f64; N] {
        names.map(|name| self.scalars[name])
    }

    fn buffers<const N: usize>(&self, names: [&str; N]) -> [&[f64]; N] {
        names.map(|name| &self.buffers[name][..])
    }
}

fn inner_product(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn transposed(matrix: &[f64], cols: usize) -> Vec<f64> {
    (0..cols).flat_map(|col| matrix[col..].iter().step_by(cols).copied()).collect()
}

pub fn axpby(inputs: &Inputs) -> Vec<f64> {
    let [alpha, beta, bias] = inputs.scalars(["alpha", "beta", "bias"]);
    let [x, y] = inputs.buffers(["x", "y"]);
    x.iter().zip(y).map(|(x, y)| alpha * x + beta * y + bias).collect()
}

pub fn requantize(inputs: &Inputs) -> Vec<f64> {
    let [factor, shift, offset] = inputs.scalars(["factor", "shift", "offset"]);
    let product = |x: f64| (x as u32).wrapping_mul(factor as u32) >> shift as u32;
    let result = |&x: &f64| f64::from(product(x).wrapping_add_signed(offset as i32));
    inputs.buffers["x"].iter().map(result).collect()
}

pub fn sum(inputs: &Inputs) -> Vec<f64> {
    vec![inputs.scalars["start"] + inputs.buffers["x"].iter().sum::<f64>()]
}

pub fn dot(inputs: &Inputs) -> Vec<f64> {
    vec![inner_product(&inputs.buffers["x"], &inputs.buffers["y"])]
}

pub fn maximum(inputs: &Inputs) -> Vec<f64> {
    vec![inputs.buffers["x"].iter().copied().fold(inputs.scalars["least"], f64::max)]
}

pub fn row_sums(inputs: &Inputs) -> Vec<f64> {
    inputs.buffers["x"].chunks(inputs.sizes["cols"]).map(|row| row.iter().sum()).collect()
}

pub fn matvec(inputs: &Inputs) -> Vec<f64> {
    let [alpha, beta] = inputs.scalars(["alpha", "beta"]);
    let [a, x, y] = inputs.buffers(["a", "x", "y"]);
    a.chunks(x.len()).zip(y).map(|(row, y)| alpha * inner_product(row, x) + beta * y).collect()
}

pub fn matmul(inputs: &Inputs) -> Vec<f64> {
    let ([n, k], alpha) = (inputs.sizes(["n", "k"]), inputs.scalars["alpha"]);
    let columns = &transposed(&inputs.buffers["b"], n);
    let row_of_c = |row| columns.chunks(k).map(move |column| alpha * inner_product(row, column));
    inputs.buffers["a"].chunks(k).flat_map(row_of_c).collect()
}

pub fn transpose(inputs: &Inputs) -> Vec<f64> {
    transposed(&inputs.buffers["x"], inputs.sizes["cols"])
}

pub fn stencil(inputs: &Inputs) -> Vec<f64> {
    let [height, width] = inputs.sizes(["height", "width"]);
    let [across, along, border] = inputs.scalars(["across", "along", "border"]);
    let x = &inputs.buffers["x"];
    let at = |row, col| if row < height && col < width { x[row * width + col] } else { border };
    let result = |(row, col): (usize, usize)| {
        at(row, col)
            + across * (at(row, col.wrapping_sub(1)) + at(row, col + 1))
            + along * (at(row.wrapping_sub(1), col) + at(row + 1, col))
    };
    (0..x.len()).map(|index| result((index / width, index % width))).collect()
}

pub fn scan(inputs: &Inputs) -> Vec<f64> {
    let mut total = inputs.scalars["start"];
    let running = |x: &f64| {
        total += x;
        total
    };
    inputs.buffers["x"].iter().map(running).collect()
}

pub fn histogram(inputs: &Inputs) -> Vec<f64> {
    let (bins, weight) = (inputs.sizes["bins"], inputs.scalars["weight"]);
    let mut counts = vec![0.0; bins];
    for &value in &inputs.buffers["x"] {
        counts[value as usize * bins / 1000] += weight;
    }
    counts
}

pub fn gather(inputs: &Inputs) -> Vec<f64> {
    let [gain, shift] = inputs.scalars(["gain", "shift"]);
    let [table, index] = inputs.buffers(["table", "index"]);
    index.iter().map(|key| gain * table[(key + shift) as usize % table.len()]).collect()
}

pub fn convolve(inputs: &Inputs) -> Vec<f64> {
    let [x, weights] = inputs.buffers(["x", "weights"]);
    let (zeros, bias) = (vec![0.0; weights.len()], inputs.scalars["bias"]);
    let padded = [&zeros[..weights.len() / 2], x, &zeros].concat();
    let windows = padded.windows(weights.len()).take(x.len());
    windows.map(|window| bias + inner_product(window, weights)).collect()
}
