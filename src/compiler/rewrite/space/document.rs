//! The text of the rewritten spec: the user's own, with each shape's entries added.

use super::{Launch, Shape, items};
use crate::compiler::rewrite::emit::kept_parameters;
use crate::compiler::rewrite::names::Placeholders;
use crate::compiler::rewrite::subject::{Subject, literal};
use crate::spec::config::Config;
use crate::spec::expr::Value;
use crate::spec::layout::Layout;
use crate::spec::{ArgSpec, Spec, TypeRef};
use toml_edit::{Array, ArrayOfTables, DocumentMut, InlineTable, Item, Table, value};

struct Editor<'a> {
    document: DocumentMut,
    names: &'a mut Placeholders,
    constraints: Vec<String>,
}

/// `own` are the configs in which the user's source runs, the baseline first. `None` if the user's text
/// is not laid out as a spec.
pub fn spec_text(
    spec: &Spec,
    subject: &Subject<'_>,
    shapes: &[Shape],
    own: [&Config; 2],
    names: &mut Placeholders,
) -> Option<String> {
    let mut editor =
        Editor { document: spec.bundle.text.parse().ok()?, names, constraints: Vec::new() };
    editor.document.remove("rewrite");
    editor.parameter(
        "$SHAPE",
        [0].into_iter().chain(shapes.iter().map(|shape| shape.number)).collect(),
    );
    editor.own_parameters(spec, subject, own)?;
    shapes.iter().for_each(|shape| editor.shape(shape));
    editor.launches(subject, shapes)?;
    editor.derived(spec, subject, shapes);
    editor.document["constraints"] = value(Array::from_iter(editor.constraints));
    Some(editor.document.to_string())
}

impl Editor<'_> {
    fn set(&mut self, table: &str, key: &str, entry: impl Into<toml_edit::Value>) {
        self.document.entry(table).or_insert(Item::Table(Table::new()))[key] = value(entry);
    }

    fn parameter(&mut self, name: &str, values: Vec<i64>) {
        let name = self.names.fill(name);
        self.set("baseline", &name, values[0]);
        self.set("parameters", &name, Array::from_iter(values));
    }

    fn own_parameters(
        &mut self,
        spec: &Spec,
        subject: &Subject<'_>,
        own: [&Config; 2],
    ) -> Option<()> {
        let shape = self.names.fill("$SHAPE");
        let is =
            |config: &Config, name: &str| Some(format!("{name} == {}", literal(config.get(name)?)));
        for (place, parameter) in spec.parameters.iter().enumerate() {
            let name = &parameter.name;
            self.set("baseline", name, Value::to_toml(own[0].get(name)?));
            let (first, best) = (is(own[0], name)?, is(own[1], name)?);
            self.constraints.push(format!("{shape} > 0 or {first} or {best}"));
            if !subject.free.contains(&place) {
                self.set(
                    "parameters",
                    name,
                    Array::from_iter([
                        Value::to_toml(own[0].get(name)?),
                        Value::to_toml(own[1].get(name)?),
                    ]),
                );
                self.constraints.push(format!("{shape} == 0 or {}", is(&subject.config, name)?));
            }
        }
        let kept = spec.constraints.iter().filter(|it| {
            it.reads_sizes
                || it.parameters.is_empty()
                || it.parameters.iter().any(|it| subject.free.contains(it))
        });
        self.constraints.extend(kept.map(|it| it.text.clone()));
        self.constraints
            .extend(subject.conditions.iter().map(|it| format!("{shape} == 0 or ({it})")));
        Some(())
    }

    fn shape(&mut self, shape: &Shape) {
        let number = shape.number;
        for (name, values) in &shape.parameters {
            self.parameter(name, values.clone());
            self.constraints
                .push(self.names.fill(&format!("$SHAPE == {number} or {name} == {}", values[0])));
        }
        for (name, formula) in &shape.defines {
            let formula = self.names.fill(&format!("({formula}) if $SHAPE == {number} else 0"));
            let name = self.names.fill(name);
            self.set("defines", &name, formula);
        }
        for constraint in &shape.constraints {
            self.constraints
                .push(self.names.fill(&format!("$SHAPE != {number} or ({constraint})")));
        }
        for (name, element, len) in &shape.scratch {
            let entries =
                [("type", element.name()), ("len", &self.names.fill(len)), ("role", "scratch")];
            let (table, name) = (InlineTable::from_iter(entries), self.names.fill(name));
            self.set("args", &name, table);
        }
    }

    fn launches(&mut self, subject: &Subject<'_>, shapes: &[Shape]) -> Option<()> {
        let mut all: Vec<Table> = match self.document.remove("launch")?.into_array_of_tables() {
            Ok(tables) => tables.into_iter().collect(),
            Err(single) => vec![single.into_table().ok()?],
        };
        let own = all.get_mut(subject.launch.place)?;
        own["when"] = value(self.names.fill("$SHAPE == 0"));
        let given = own.get("args")?.as_value()?;
        let given: Vec<_> = given.as_array().map_or(vec![given], |list| list.iter().collect());
        let offsets =
            subject.offsets().map(|it| InlineTable::from_iter([("i32", &it.text)]).into());
        let given: Vec<_> = given.into_iter().cloned().chain(offsets).collect();
        let mut args: Array =
            kept_parameters(&subject.kernel).map(|(place, _)| given[place].clone()).collect();
        let source = own.get("source").cloned();
        for axis in 0..subject.items.len() {
            args.push(InlineTable::from_iter([("i32", self.names.fill(&items(axis)))]));
        }
        let each = shapes
            .iter()
            .flat_map(|shape| shape.launches.iter().map(|launch| (shape.number, launch)));
        let mut added: Vec<Table> =
            each.map(|(number, launch)| self.launch(number, launch, args.clone())).collect();
        added.iter_mut().for_each(|launch| launch.extend(source.clone().map(|it| ("source", it))));
        let after = subject.launch.place + 1;
        all.splice(after..after, added);
        // Tables are written in the order of their positions, and new ones have none.
        let fresh = all
            .iter()
            .map(|table| table.iter().map(|(key, item)| (key, item.clone())).collect::<Table>());
        self.document["launch"] = Item::ArrayOfTables(ArrayOfTables::from_iter(fresh));
        Some(())
    }

    fn launch(&mut self, shape: i64, launch: &Launch, mut args: Array) -> Table {
        let mut list =
            |texts: &[String]| texts.iter().map(|text| self.names.fill(text)).collect::<Array>();
        let (global, local) = (list(&launch.global), list(&launch.local));
        args.extend(list(&launch.scratch));
        let when = format!(
            "$SHAPE == {shape}{}",
            launch.when.map_or(String::new(), |it| format!(" and {it}"))
        );
        Table::from_iter([
            ("kernel", value(self.names.fill(&launch.kernel))),
            ("when", value(self.names.fill(&when))),
            ("global", value(global)),
            ("local", value(local)),
            ("args", value(args)),
        ])
    }

    /// Names the user's own expressions that the shapes read. One may end in a comment.
    fn derived(&mut self, spec: &Spec, subject: &Subject<'_>, shapes: &[Shape]) {
        let mut entries = Vec::new();
        for (axis, global) in subject.launch.global.iter().enumerate() {
            entries.push((items(axis), format!("int({}\n)", global.text)));
        }
        for (place, (arg, _)) in subject.launch.args.iter().enumerate() {
            let formula = match arg {
                ArgSpec::Scalar(scalar) => &spec.scalars[*scalar].value,
                ArgSpec::Computed(_, formula) => formula,
                _ => continue,
            };
            entries.push((format!("$ARGUMENT_{place}"), format!("int({}\n)", formula.text)));
        }
        for (place, first) in (subject.launch.args.len()..).zip(subject.offsets()) {
            entries.push((format!("$ARGUMENT_{place}"), format!("int({}\n)", first.text)));
        }
        for (place, buffer) in spec.buffers.iter().enumerate() {
            let largest = |choice: usize| spec.types[choice].largest();
            let size = match buffer.element {
                TypeRef::Chosen(choice) => format!("sizeof({})", spec.types[choice].name),
                TypeRef::Fixed(number) if number.lanes == 1 => format!("sizeof({number})"),
                other => Layout::of(other, &spec.structs, &largest).bytes.to_string(),
            };
            entries.push((
                format!("$BYTES_{place}"),
                format!("({}\n) * {size}", buffer.shape[0].text),
            ));
        }
        let texts = shapes
            .iter()
            .flat_map(|it| it.defines.iter().map(|(_, text)| text).chain(&it.constraints));
        let read: Vec<&str> = texts
            .flat_map(|text| text.split(|it| it != '$' && !crate::text::c::is_word(it)))
            .collect();
        for (name, formula) in entries.into_iter().filter(|(name, _)| read.contains(&name.as_str()))
        {
            let name = self.names.fill(&name);
            let formula = if formula.contains('#') { formula } else { formula.replace('\n', "") };
            self.set("derived", &name, formula);
        }
    }
}
