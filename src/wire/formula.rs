//! A spec's expression for one config, as integer arithmetic on what a launch is given.

wire! {
    /// A truth is 0 or 1.
    pub enum Formula {
        Number { value: i64 },
        Given { input: Input },
        Apply { operator: Operator, operands: Vec<Formula> },
    }
}

wire! {
    pub enum Input {
        Global { axis: usize },
        Offset { axis: usize },
        Argument { place: usize, is_signed: bool },
    }
}

wire! {
    /// Each takes two operands, and means what it does in a spec.
    pub enum Operator {
        Add,
        Subtract,
        Multiply,
        FloorDivide,
        Modulo,
        CeilDivide,
        RoundUp,
        Equal,
        Less,
        LessOrEqual,
        And,
        Or,
    }
}

impl Formula {
    pub fn apply(self, operator: Operator, right: Formula) -> Formula {
        let whole = Formula::Apply { operator, operands: vec![self, right] };
        whole.value(&|_| None).map_or(whole, |value| Formula::Number { value })
    }

    /// `None` on overflow, for a divisor below 1, or where an input that it needs has no value.
    pub fn value(&self, given: &impl Fn(&Input) -> Option<i64>) -> Option<i64> {
        let (operator, operands) = match self {
            Formula::Number { value } => return Some(*value),
            Formula::Given { input } => return given(input),
            Formula::Apply { operator, operands } => (operator, operands),
        };
        let [left, right] = &operands[..] else { return None };
        let (left, right) = (left.value(given)?, || right.value(given));
        let divisor = || right().filter(|divisor| *divisor > 0);
        let ceiling = |by: i64| Some(left.checked_add(by - 1)?.div_euclid(by));
        match operator {
            Operator::Add => left.checked_add(right()?),
            Operator::Subtract => left.checked_sub(right()?),
            Operator::Multiply => left.checked_mul(right()?),
            Operator::FloorDivide => Some(left.div_euclid(divisor()?)),
            Operator::Modulo => Some(left.rem_euclid(divisor()?)),
            Operator::CeilDivide => ceiling(divisor()?),
            Operator::RoundUp => divisor().and_then(|by| ceiling(by)?.checked_mul(by)),
            Operator::Equal => Some((left == right()?).into()),
            Operator::Less => Some((left < right()?).into()),
            Operator::LessOrEqual => Some((left <= right()?).into()),
            Operator::And if left == 0 => Some(0),
            Operator::Or if left != 0 => Some(left),
            Operator::And | Operator::Or => right(),
        }
    }
}
