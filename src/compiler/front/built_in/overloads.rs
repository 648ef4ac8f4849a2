//! Chooses among the overloads of a built-in function, by C++'s rules, as compilers do.

use crate::compiler::front::types::Type;
use crate::spec::element::ElementType::{self, *};

/// The type that all of `operands` are converted to, or `None` if no overload is the best.
pub(super) fn resolve(elements: &[ElementType], operands: &[&Type]) -> Option<Type> {
    let mut vectors = operands.iter().filter(|ty| matches!(ty, Type::Vector(..)));
    if let Some(&first) = vectors.next() {
        let is_taken = matches!(first, Type::Vector(element, _) if elements.contains(element));
        return (is_taken && vectors.all(|other| *other == first)).then(|| first.clone());
    }
    let is_best = |&&best: &&ElementType| {
        elements.iter().filter(|&&other| other != best).all(|&other| {
            let costs = || operands.iter().map(|ty| (cost(ty, best), cost(ty, other)));
            costs().all(|(ours, theirs)| ours <= theirs)
                && costs().any(|(ours, theirs)| ours < theirs)
        })
    };
    elements.iter().find(is_best).map(|&element| Type::Scalar(element))
}

/// An exact match is better than a promotion, and that than a conversion.
fn cost(from: &Type, to: ElementType) -> u8 {
    match (from, to) {
        (Type::Scalar(from), _) if *from == to => 0,
        (Type::Bool | Type::Scalar(I8 | U8 | I16 | U16), I32)
        | (Type::Scalar(F32), F64)
        | (Type::Scalar(F16), F32) => 1,
        _ => 2,
    }
}
