//! How much each feature matters, and how noisy scores are: the most probable values, given the data.

/// The belief before any data: weights and noise are log-normal, with these medians and this spread.
const USUAL_WEIGHT: f64 = 0.5;
const USUAL_NOISE: f64 = 0.01;
const SPREAD: f64 = 2.0;
/// Keeps the covariance well conditioned in single precision.
const LEAST_NOISE: f64 = 1e-3;
const STEPS: usize = 20;
const FIRST_STRIDE: f64 = 0.4;

#[derive(Clone)]
pub(super) struct Hyperparameters {
    /// One for each feature: the inverse square of its length scale.
    pub weights: Vec<f64>,
    pub noise: f64,
}

/// The Matérn 3/2 covariance, and its derivative, by the squared and weighted distance.
pub(super) fn matern(squared: f32) -> (f32, f32) {
    let scaled = (3.0 * squared).sqrt();
    let decay = (-scaled).exp();
    ((1.0 + scaled) * decay, -1.5 * decay)
}

impl Hyperparameters {
    pub fn new(features: usize) -> Hyperparameters {
        Hyperparameters { weights: vec![USUAL_WEIGHT; features], noise: USUAL_NOISE }
    }

    /// Climbs the posterior from the present values. Each takes strides of its own, which grow while
    /// the slope keeps its sign and halve when it turns.
    pub fn fit(&mut self, inputs: &[Vec<f32>], scores: &[f64]) {
        let mut strides = vec![0.0f64; self.weights.len() + 1];
        for _ in 0..STEPS {
            let slopes = self.slopes(inputs, scores);
            let values = self
                .weights
                .iter_mut()
                .map(|weight| (weight, USUAL_WEIGHT))
                .chain([(&mut self.noise, USUAL_NOISE)]);
            for (((value, usual), slope), stride) in values.zip(slopes).zip(&mut strides) {
                let slope = slope - (*value / usual).ln() / (SPREAD * SPREAD);
                let length = match *stride * slope {
                    0.0 => FIRST_STRIDE,
                    agreement => (stride.abs() * if agreement > 0.0 { 1.2 } else { 0.5 }).min(1.0),
                };
                *stride = length.copysign(slope);
                *value *= stride.exp();
            }
            self.noise = self.noise.max(LEAST_NOISE);
        }
    }

    /// Of the log likelihood, by the logarithm of each weight and then of the noise.
    fn slopes(&self, inputs: &[Vec<f32>], scores: &[f64]) -> Vec<f64> {
        let gaps = |i: usize, j: usize| {
            inputs[i]
                .iter()
                .zip(&inputs[j])
                .zip(&self.weights)
                .map(|((a, b), weight)| weight * f64::from(a - b).powi(2))
        };
        let pairs: Vec<Vec<(f32, f32)>> = (0..inputs.len())
            .map(|i| (0..=i).map(|j| matern(gaps(i, j).sum::<f64>() as f32)).collect())
            .collect();
        let whitener = inverse_factor(inputs.len(), |i, j| {
            f64::from(pairs[i][j].0) + if i == j { self.noise } else { 0.0 }
        });

        // The lower triangle of `alpha * alpha' - inverse`, where `alpha = inverse * scores`.
        let mut alpha = vec![0.0; inputs.len()];
        let mut surprise: Vec<Vec<f64>> = pairs.iter().map(|row| vec![0.0; row.len()]).collect();
        for row in &whitener {
            add_scaled(&mut alpha, dot(row, scores), row);
            row.iter()
                .zip(&mut surprise)
                .for_each(|(&entry, target)| add_scaled(target, -entry, row));
        }
        let mut slopes = vec![0.0; self.weights.len() + 1];
        for (i, row) in surprise.iter_mut().enumerate() {
            add_scaled(row, alpha[i], &alpha);
            for j in 0..i {
                let pull = row[j] * f64::from(pairs[i][j].1);
                slopes.iter_mut().zip(gaps(i, j)).for_each(|(slope, gap)| *slope += pull * gap);
            }
            slopes[self.weights.len()] += 0.5 * row[i] * self.noise;
        }
        slopes
    }
}

/// The rows of the inverse of a matrix's Cholesky factor, each up to the diagonal.
fn inverse_factor(size: usize, entry: impl Fn(usize, usize) -> f64) -> Vec<Vec<f64>> {
    let mut rows: Vec<Vec<f64>> = Vec::with_capacity(size);
    for i in 0..size {
        let column: Vec<f64> = (0..i).map(|j| entry(i, j)).collect();
        let factor: Vec<f64> = rows.iter().map(|row| dot(row, &column)).collect();
        let pivot = (entry(i, i) - dot(&factor, &factor)).max(LEAST_NOISE / 2.0).sqrt();
        let mut row = vec![0.0; i + 1];
        rows.iter()
            .zip(&factor)
            .for_each(|(earlier, share)| add_scaled(&mut row, -share / pivot, earlier));
        row[i] = 1.0 / pivot;
        rows.push(row);
    }
    rows
}

/// Both work over the shorter of their two slices.
fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

pub(super) fn add_scaled<T: Copy + std::ops::Mul<Output = T> + std::ops::AddAssign>(
    target: &mut [T],
    factor: T,
    source: &[T],
) {
    target.iter_mut().zip(source).for_each(|(target, &source)| *target += factor * source);
}
