//! Data that an application might have. All of it lies within the bounds of the spec's `init`.

use super::spec::Element;
use rand::RngExt;
use rand::rngs::Xoshiro256PlusPlus;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Data {
    Uniform,
    /// Uniform in the lowest quarter of the range: for signed data, all negative.
    Low,
    High,
    /// Zeros, but for both ends and a few elements between them.
    Sparse,
    Ascending,
    Descending,
    Constant,
}

/// The share of a sparse buffer that is not zero.
const DENSITY: f64 = 0.002;

impl Data {
    pub const SKEWED: [Data; 6] =
        [Data::Sparse, Data::Low, Data::Ascending, Data::High, Data::Descending, Data::Constant];

    /// Values that `element` holds exactly.
    pub fn generate(
        self,
        element: Element,
        [low, high]: [f64; 2],
        len: usize,
        random: &mut Xoshiro256PlusPlus,
    ) -> Vec<f64> {
        // Shares of 24 bits, so that no value is rounded up to the upper bound.
        let constant = f64::from(random.random::<f32>());
        let value = |index: usize| {
            let (drawn, place) = (f64::from(random.random::<f32>()), index as f64 / len as f64);
            let share = match self {
                Data::Uniform => drawn,
                Data::Low => drawn / 4.0,
                Data::High => 0.75 + drawn * 0.2499,
                Data::Sparse if index == 0 || index == len - 1 => drawn,
                Data::Sparse if drawn < DENSITY => drawn / DENSITY,
                Data::Sparse => return 0f64.clamp(low, high),
                Data::Ascending => place,
                Data::Descending => (len - 1 - index) as f64 / len as f64,
                Data::Constant => constant,
            };
            let value = low + share * (high - low);
            if element == Element::F32 { f64::from(value as f32) } else { value.floor() }
        };
        (0..len).map(value).collect()
    }
}
