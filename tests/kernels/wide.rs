//! Double-double numbers, with about 106 bits: enough to judge f64 by.

/// The sum of two floats, the second of them too small to change the first.
#[derive(Clone, Copy, Debug, Default)]
pub struct Wide(pub f64, f64);

impl Wide {
    pub fn new(value: f64) -> Wide {
        Wide(value, 0.0)
    }

    /// Knuth's two-sum, which loses nothing.
    fn of_sum(a: f64, b: f64) -> Wide {
        let high = a + b;
        let from_b = high - a;
        Wide(high, (a - (high - from_b)) + (b - from_b))
    }

    pub fn plus(self, other: Wide) -> Wide {
        let Wide(high, low) = Wide::of_sum(self.0, other.0);
        Wide::of_sum(high, low + self.1 + other.1)
    }

    pub fn times(self, factor: f64) -> Wide {
        let high = self.0 * factor;
        Wide::of_sum(high, self.0.mul_add(factor, -high) + self.1 * factor)
    }

    pub fn of_quotient(a: f64, b: f64) -> Wide {
        let high = a / b;
        Wide::of_sum(high, high.mul_add(-b, a) / b)
    }

    pub fn distance_to(self, value: f64) -> f64 {
        ((self.0 - value) + self.1).abs()
    }
}

#[test]
fn wide_numbers_keep_what_f64_drops() {
    let tiny = 2f64.powi(-40);
    assert_eq!(Wide::new(1.0).plus(Wide::new(tiny * tiny)).distance_to(1.0), tiny * tiny);
    assert_eq!(Wide::new(1.0 + tiny).times(1.0 - tiny).distance_to(1.0), tiny * tiny);
    assert_eq!(Wide::of_quotient(1.0, 3.0).distance_to(1.0 / 3.0), 2f64.powi(-54) / 3.0);
}
