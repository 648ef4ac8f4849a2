//! The functions of images.

use super::{Access, Target, Tracer, Usage, Value};
use crate::compiler::draft::layout::COMPONENTS;
use crate::compiler::draft::poly::{Atom, Poly};
use crate::spec::element::ElementType;

impl Tracer<'_> {
    pub(super) fn on_image(&mut self, name: &str, values: &[Value]) -> Option<Value> {
        let Target::Image(place) = values.first()?.target else { return None };
        let axes = self.formals[place].1.image_axes();
        let (usage, suffix, at, written) = match (name.split_once("_image")?, values) {
            (("get", what), _) => return self.image_size(place, what),
            (("read", suffix), [_, at] | [_, _, at, ..]) => (Usage::Read, suffix, at, None),
            (("write", suffix), [_, at, .., pixel]) => (Usage::Write, suffix, at, Some(pixel)),
            _ => return None,
        };
        self.trace.images.entry(place).or_default().element = Some(match suffix {
            "i" => ElementType::I32,
            "ui" => ElementType::U32,
            "h" => ElementType::F16,
            _ => ElementType::F32,
        });
        let coordinates = Vec::from_iter(COMPONENTS[..axes].iter().map(|axis| at.part(axis)));
        self.trace.accesses.push(Access {
            argument: place,
            offset: coordinates.iter().fold(Poly::default(), |sum, it| &sum + it),
            width: 1.into(),
            coordinates,
            usage,
            sources: written.map(|pixel| self.trace.roots(&pixel.poly)).unwrap_or_default(),
            facts: self.facts.clone(),
            loops: self.loops.clone(),
        });
        let range = Atom::Range(place).into();
        Some(self.unknown(&[&range]).into())
    }

    fn image_size(&mut self, place: usize, what: &str) -> Option<Value> {
        let axes = self.formals[place].1.image_axes();
        let sides = self.givens.image_sides.clone().map(|name| Poly::name(&name));
        let size = match what {
            "_width" => sides[0].clone().into(),
            "_height" => sides[1].clone().into(),
            "_depth" => sides[2].clone().into(),
            "_array_size" => sides[axes - 1].clone().into(),
            "_dim" => self.vector_of(sides[..axes].into()),
            _ => return None,
        };
        self.trace.images.entry(place).or_default().is_measured = true;
        Some(size)
    }
}
