//! Each image's shape and format.

use super::{Guess, names};
use crate::compiler::draft::layout::Form;
use crate::compiler::draft::poly::{Atom, Poly};
use crate::compiler::draft::trace::{Access, larger};
use crate::spec::element::ElementType;
use crate::text::toml::{self, Line, inline_table};

/// The name of each side, and the words in the name of an argument that gives it.
const SIDES: [(&str, &str); 3] =
    [("width", "width w cols nx"), ("height", "height h rows ny"), ("depth", "depth nz")];

#[derive(PartialEq)]
pub(super) struct Image {
    pub shape: Vec<Poly>,
}

impl Guess<'_> {
    pub(super) fn name_image_sides(&mut self) {
        self.givens.image_sides = SIDES.map(|(wanted, words)| {
            let is_it = |name: &&String| names::has_part(name, words) && names::is_size(name);
            self.integers.iter().find(is_it).cloned().unwrap_or_else(|| self.fresh(wanted, false))
        });
    }

    /// From here on it is one of the sizes.
    pub(super) fn image_side(&mut self, side: usize) -> Poly {
        let name = self.givens.image_sides[side].clone();
        if !self.integers.contains(&name) && !self.invented.iter().any(|it| it.0 == name) {
            self.invented.push((name.clone(), None));
        }
        Poly::name(&name)
    }

    /// The side of the images that an axis runs along, and the pixels that a work-item or a group takes.
    pub(super) fn side_along(&self, axis: usize, unit: &Poly) -> Option<(usize, Poly)> {
        let first = self.accesses().into_iter().find(|it| {
            self.trace
                .roots(&it.offset)
                .iter()
                .any(|atom| [Atom::GlobalId(axis), Atom::Group(axis)].contains(atom))
        });
        let (side, at) = first?.coordinates.iter().enumerate().find(|(_, at)| {
            let roots = self.trace.roots(at);
            roots.contains(&Atom::GlobalId(axis)) || roots.contains(&Atom::Group(axis))
        })?;
        let of_group = at.coefficient(&Atom::Group(axis)).exactly(unit).unwrap_or_default();
        let share = &at.coefficient(&Atom::GlobalId(axis)) + &of_group;
        let is_plain = !share.varies() && share.names().all(|name| self.is_setting(&name));
        Some((side, if is_plain && self.value(&share) > 0 { share } else { 1.into() }))
    }

    pub(super) fn find_images(&mut self) {
        let measured = self.trace.images.iter().filter(|(_, image)| image.is_measured);
        let sides = measured.map(|(&place, _)| self.formals[place].1.image_axes()).max();
        (0..sides.unwrap_or(0)).for_each(|side| drop(self.image_side(side)));
        for (place, (_, formal)) in
            self.formals.iter().enumerate().filter(|(_, it)| it.1.is_image())
        {
            let is_measured = self.trace.images.get(&place).is_some_and(|it| it.is_measured);
            let shape = (0..formal.image_axes()).map(|side| {
                let reach = self.reach_along(place, side).filter(|_| !is_measured);
                reach.unwrap_or_else(|| self.image_side(side))
            });
            let shape = shape.collect();
            self.images.insert(place, Image { shape });
        }
    }

    /// A read beyond the edge is allowed, so its border does not count.
    fn reach_along(&self, place: usize, side: usize) -> Option<Poly> {
        let end = |access: &Access| {
            let end = self.bound(&(&access.coordinates[side] + &1.into()), &access.facts)?;
            let is_large = |atom: &Atom| self.value(&atom.clone().into()) > 64;
            let end =
                end.only(|atoms, sign| sign > 0 && (access.writes() || atoms.iter().any(is_large)));
            let is_plain = end.atoms().len() == end.names().count() && !self.has_setting(&end);
            (is_plain && self.value(&end) > 1).then_some(end)
        };
        self.uses(place).map(end).collect::<Option<Vec<_>>>()?.into_iter().reduce(larger)
    }

    pub(super) fn write_image(&mut self, place: usize) -> toml::Value {
        let (name, formal) = &self.formals[place];
        let Form::Image { kind, is_depth, role } = formal.form else { return name.into() };
        let element = self.trace.images.get(&place).and_then(|image| image.element);
        let element = element.unwrap_or(ElementType::F32);
        let mut keys = vec![
            ("image", kind.into()),
            ("shape", toml::Value::from_iter(self.images[&place].shape.iter().map(toml::string))),
            ("channels", if is_depth { "depth" } else { "rgba" }.into()),
            ("type", toml::string(element)),
            ("role", role.into()),
        ];
        if role != "out" {
            let content = self.content(place, element.is_float());
            keys.extend(content.map(|(init, _)| ("init", init.to_toml())));
            self.draft.unsettled.inputs.push((name.clone(), element.is_float()));
        }
        let why =
            "guess: the shape and the format, such as \"r\" and \"unorm8\" for a plane of video";
        self.draft.args.push(Line::pair(name, inline_table(keys)).above(why));
        name.into()
    }

    pub(super) fn write_sampler(&mut self, name: &str) -> toml::Value {
        let keys = [
            ("type", "sampler".into()),
            ("address", "clamp_to_edge".into()),
            ("filter", "nearest".into()),
            ("normalized", false.into()),
        ];
        self.draft.args.push(Line::pair(name, inline_table(keys)).above("guess: its settings"));
        name.into()
    }
}
