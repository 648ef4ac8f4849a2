//! The value of each kind of expression.

use super::{Access, Meaning, Subscript, Target, Tracer, Usage, Value, Variable};
use crate::compiler::draft::poly::{Atom, Operation, Poly};
use crate::compiler::draft::read::{AddressSpace, Form, Kind, Node, Type, integer};

const MOST_DEPTH: usize = 300;
const MOST_STEPS: usize = 50_000;
/// Indices are far smaller than this. Arithmetic on data is not, and need not be followed.
const MOST_COMPLEXITY: usize = 40;
/// How the names of OpenCL C's own constants begin.
const BUILT_IN: &str = "_ CLK_ CL_ M_ FLT_ DBL_ HALF_ FP_ INT_M UINT_M LONG_M ULONG_M SHRT_M \
    USHRT_M CHAR_ SCHAR_M UCHAR_M HUGE_VAL MAXFLOAT INFINITY NAN NULL true false memory_";

impl Tracer<'_> {
    pub(super) fn value(&mut self, node: &Node) -> Value {
        self.steps += 1;
        if self.depth > MOST_DEPTH || self.steps > MOST_STEPS {
            self.trace.is_partial = true;
            return self.unknown(&[]).into();
        }
        self.depth += 1;
        let value = self.evaluate(node);
        self.depth -= 1;
        value
    }

    fn evaluate(&mut self, node: &Node) -> Value {
        match (&node.kind, &node.parts[..]) {
            (Kind::Word(word), _) => self.word(word),
            (Kind::Prefix(operator), [operand]) => self.prefix(operator, operand),
            (Kind::Binary(operator), [a, b]) if matches!(&**operator, "&&" | "||") => {
                self.logical(operator == "&&", a, b)
            }
            (Kind::Binary(operator), [a, b]) => {
                let (a, b) = (self.value(a), self.value(b));
                self.binary(operator, a, b)
            }
            (Kind::Assign(operator), [target, source]) => self.assign(operator, target, source),
            (Kind::Index, _) => {
                let address = self.address(node);
                self.load(address)
            }
            (Kind::Member(member), [whole]) => self.member(whole, member),
            (Kind::Cast(target), [Node { kind: Kind::Sequence, parts }])
                if target.form == Form::Vector(parts.len() as i64)
                    && !target.element.is_float() =>
            {
                let parts: Vec<Poly> = parts.iter().map(|part| self.value(part).poly).collect();
                let whole = self.unknown(&Vec::from_iter(&parts));
                Value { parts, ..whole.into() }
            }
            (Kind::Cast(target), [operand]) => {
                let value = self.value(operand);
                self.convert(value, target)
            }
            (Kind::Call(name), operands) => self.call(name, operands),
            (Kind::Declare(name, declared), [first, dimensions @ ..]) => {
                self.declare(name, declared, first, dimensions)
            }
            _ => self.statement(node),
        }
    }

    pub(super) fn variable(&mut self, meaning: Meaning, from: &[&Poly]) -> Poly {
        let mut roots: std::collections::BTreeSet<Atom> =
            from.iter().flat_map(|poly| self.trace.roots(poly)).collect();
        if let Meaning::Data(place) = meaning {
            roots.insert(Atom::Range(place));
        }
        self.trace.variables.push(Variable { meaning, roots });
        Atom::Variable(self.trace.variables.len() - 1).into()
    }

    pub(super) fn unknown(&mut self, from: &[&Poly]) -> Poly {
        self.variable(Meaning::Unknown, from)
    }

    pub(super) fn named(&mut self, name: &str) -> Option<&mut Value> {
        self.names.iter_mut().rev().find(|(known, _)| known == name).map(|(_, value)| value)
    }

    fn word(&mut self, word: &str) -> Value {
        if let Some(value) = self.named(word) {
            return value.clone();
        }
        let is_macro = (self.is_macro)(word)
            && word.starts_with(|c: char| c.is_ascii_alphabetic())
            && !BUILT_IN.split_whitespace().any(|start| word.starts_with(start));
        if is_macro || self.program.macros.overridable.contains_key(word) {
            self.trace.macros.insert(word.into());
            return Poly::name(word).into();
        }
        integer(word).map_or_else(|| self.unknown(&[]), Poly::from).into()
    }

    fn declare(&mut self, name: &str, declared: &Type, first: &Node, dimensions: &[Node]) -> Value {
        let first = self.value(first);
        let mut value = self.convert(first, declared);
        let is_local = declared.space == AddressSpace::Local;
        self.trace.cooperates |= is_local;
        if !dimensions.is_empty() {
            let dimensions = dimensions.iter().map(|size| self.value(size).poly).collect();
            value = Value { target: Target::Array { dimensions, is_local }, ..Value::default() };
        }
        self.names.push((name.into(), value));
        Value::default()
    }

    pub(super) fn convert(&mut self, mut value: Value, to: &Type) -> Value {
        match &mut value.target {
            Target::Argument { bytes, .. } if to.is_pointer => *bytes = to.bytes,
            Target::Nothing if !to.is_countable() && value.parts.is_empty() => {
                return self.unknown(&[&value.poly]).into();
            }
            _ => {}
        }
        value
    }

    fn member(&mut self, whole: &Node, member: &str) -> Value {
        let whole = self.value(whole);
        let is_it = |names: &[&str; 2]| names.contains(&member);
        let place = [["x", "s0"], ["y", "s1"], ["z", "s2"], ["w", "s3"]].iter().position(is_it);
        match place.and_then(|place| whole.parts.get(place)) {
            Some(part) => part.clone(),
            None => match whole.poly.factors().next().and_then(|atom| self.trace.meaning(atom)) {
                Some(&Meaning::Data(place)) => self.variable(Meaning::Data(place), &[]),
                _ => self.unknown(&[&whole.poly]),
            },
        }
        .into()
    }

    fn prefix(&mut self, operator: &str, operand: &Node) -> Value {
        if operator == "&" {
            return self.address(operand);
        }
        let value = self.value(operand);
        match operator {
            "+" => value,
            "-" => (&Poly::default() - &value.poly).into(),
            "!" => Value { yes: value.no, no: value.yes, ..self.unknown(&[&value.poly]).into() },
            _ => self.unknown(&[&value.poly]).into(),
        }
    }

    /// A pointer to the element that an expression names, or to the one that it is a part of.
    fn address(&mut self, node: &Node) -> Value {
        match (&node.kind, &node.parts[..]) {
            (Kind::Member(_), [whole]) => self.address(whole),
            (Kind::Index, [field, index]) if matches!(field.kind, Kind::Member(_)) => {
                self.value(index);
                self.address(field)
            }
            (Kind::Index, [pointer, index]) => {
                let (pointer, index) = (self.value(pointer), self.value(index));
                self.binary("+", pointer, index)
            }
            _ => {
                let old = self.value(node).poly;
                let new: Value = self.unknown(&[&old]).into();
                // Whoever has the address of a variable may change it.
                if let Kind::Word(name) = &node.kind
                    && let Some(value) = self.named(name).filter(|v| v.target == Target::Nothing)
                {
                    *value = new.clone();
                }
                new
            }
        }
    }

    pub(super) fn access(&mut self, at: &Value, count: &Poly, usage: Usage, written: &Poly) {
        match &at.target {
            &Target::Argument { place, bytes } => self.trace.accesses.push(Access {
                argument: place,
                offset: at.poly.clone(),
                width: count * &bytes.into(),
                usage,
                sources: self.trace.roots(written),
                facts: self.facts.clone(),
                loops: self.loops.clone(),
            }),
            Target::Array { dimensions, is_local } => {
                self.trace.subscripts.extend(dimensions.first().map(|dimension| Subscript {
                    index: at.poly.clone(),
                    dimension: dimension.clone(),
                    is_local: *is_local,
                    facts: self.facts.clone(),
                    loops: self.loops.clone(),
                }));
            }
            _ => {}
        }
    }

    fn load(&mut self, at: Value) -> Value {
        self.access(&at, &1.into(), Usage::Read, &Poly::default());
        match at.target {
            Target::Argument { place, .. } => self.content(place, at.poly).into(),
            Target::Array { dimensions, is_local } if dimensions.len() > 1 => {
                let dimensions = dimensions[1..].into();
                Value { target: Target::Array { dimensions, is_local }, ..Value::default() }
            }
            _ => self.unknown(&[]).into(),
        }
    }

    /// Reading one element twice gives one variable, so that a test of it holds for its use.
    pub(super) fn content(&mut self, place: usize, offset: Poly) -> Poly {
        let key = (place, offset);
        if let Some(known) = self.loaded.get(&key) {
            return known.clone();
        }
        let (formal, range) = (&self.formals[place].1, Atom::Range(place).into());
        let content = match formal.element.is_float() || formal.space == AddressSpace::Local {
            true => self.unknown(&[&range]),
            false => self.variable(Meaning::Data(place), &[]),
        };
        self.loaded.insert(key, content.clone());
        content
    }

    fn assign(&mut self, operator: &str, target: &Node, source: &Node) -> Value {
        let mut value = self.value(source);
        if let Kind::Word(name) = &target.kind {
            let old = self.word(name);
            if !operator.is_empty() {
                value = self.binary(operator, old.clone(), value);
            }
            let is_redirected = matches!(old.target, Target::Argument { .. })
                && !self.loops.is_empty()
                && old.target != value.target;
            self.trace.is_partial |= is_redirected;
            self.named(name).into_iter().for_each(|slot| *slot = value.clone());
            return value;
        }
        let at = self.address(target);
        if !operator.is_empty() {
            let old = self.load(at.clone());
            value = self.binary(operator, old, value);
        }
        self.access(&at, &1.into(), Usage::Write, &value.poly);
        value
    }

    pub(super) fn binary(&mut self, operator: &str, a: Value, b: Value) -> Value {
        let step = |pointer: &Value| match pointer.target {
            Target::Argument { bytes, .. } => Some(Poly::from(bytes)),
            Target::Array { .. } => Some(1.into()),
            _ => None,
        };
        match (operator, step(&a), step(&b)) {
            ("+", None, Some(_)) => self.binary("+", b, a),
            ("+" | "-", Some(step), None) => {
                Value { poly: self.arithmetic(operator, &a.poly, &(&b.poly * &step)), ..a }
            }
            ("<" | "<=" | ">" | ">=" | "==" | "!=", ..) => self.compare(operator, &a.poly, &b.poly),
            // Conditions are also joined without a short circuit.
            ("&", ..) if !a.yes.is_empty() && !b.yes.is_empty() => {
                Value { yes: [a.yes, b.yes].concat(), ..self.unknown(&[]).into() }
            }
            ("|", ..) if !a.no.is_empty() && !b.no.is_empty() => {
                Value { no: [a.no, b.no].concat(), ..self.unknown(&[]).into() }
            }
            _ => self.arithmetic(operator, &a.poly, &b.poly).into(),
        }
    }

    pub(super) fn arithmetic(&mut self, operator: &str, a: &Poly, b: &Poly) -> Poly {
        let power =
            b.number().filter(|shift| (0..32).contains(shift)).map(|by| Poly::from(1 << by));
        if matches!(operator, "/" | "%") {
            self.trace.nonzero.extend(self.trace.roots(b));
        }
        let result = match (operator, power) {
            ("+", _) => a + b,
            ("-", _) => a - b,
            ("*", _) => a * b,
            ("<<", Some(power)) => a * &power,
            (">>", Some(power)) => self.quotient(a, &power),
            ("/", _) => self.quotient(a, b),
            (">>", None) => self.variable(Meaning::AtMost(vec![a.clone()]), &[a, b]),
            ("%", _) => self.variable(Meaning::AtMost(vec![b - &1.into()]), &[a, b]),
            ("&", _) => self.variable(Meaning::AtMost(vec![b.clone(), a.clone()]), &[a, b]),
            _ => self.unknown(&[a, b]),
        };
        if result.complexity() > MOST_COMPLEXITY {
            self.unknown(&[a, b])
        } else {
            self.folded(result)
        }
    }

    fn quotient(&mut self, a: &Poly, b: &Poly) -> Poly {
        match (a.varies(), b.varies()) {
            (false, false) => a.apply(Operation::Floor, b),
            (true, false) => self.variable(Meaning::Quotient(a.clone(), b.clone()), &[a, b]),
            _ => self.variable(Meaning::AtMost(vec![a.clone()]), &[a, b]),
        }
    }

    /// Finds global IDs and sizes that the kernel has put together itself.
    fn folded(&self, mut poly: Poly) -> Poly {
        for (axis, size) in self.local_sizes.iter().enumerate().take(self.trace.dimensions) {
            let all = size * &Atom::Groups(axis).into();
            poly = &poly + &(&poly.divide(&all).0 * &(&Atom::GlobalSize(axis).into() - &all));
            let (first, within) = (size * &Atom::Group(axis).into(), Atom::LocalId(axis));
            let times = poly.coefficient(&within);
            if times == poly.divide(&first).0 {
                let parts = &first + &within.into();
                poly = &poly + &(&times * &(&Atom::GlobalId(axis).into() - &parts));
            }
        }
        poly
    }

    pub(super) fn compare(&mut self, operator: &str, a: &Poly, b: &Poly) -> Value {
        let (one, up, down) = (Poly::from(1), a - b, b - a);
        // What is not negative and not 0 is at least 1.
        let mut apart = if b.is(0) && a.is_positive() { vec![&one - a] } else { Vec::new() };
        // An ID other than `n - 1` lies below that. The slack keeps this from passing for a bounds check.
        let is_id = a.complexity() == 1 && matches!(a.factors().next(), Some(Atom::GlobalId(_)));
        if is_id && b.constant() == -1 && !b.varies() {
            apart.push(&(&up + &one) + &self.unknown(&[]));
        }
        let (yes, no) = match operator {
            "<" => (vec![&up + &one], vec![down]),
            "<=" => (vec![up], vec![&down + &one]),
            ">" => (vec![&down + &one], vec![up]),
            ">=" => (vec![down], vec![&up + &one]),
            "==" => (vec![up, down], apart),
            _ => (apart, vec![up, down]),
        };
        let [yes, no] = [yes, no].map(|facts| facts.into_iter().flat_map(|f| self.implied(f)));
        let (yes, no) = (yes.collect(), no.collect());
        Value { yes, no, ..self.unknown(&[a, b]).into() }
    }

    /// A fact, and what it says of a dividend: `a / b < c` means `a < b * c`.
    fn implied(&self, fact: Poly) -> Vec<Poly> {
        let of_dividend = fact.factors().find_map(|atom| {
            let Meaning::Quotient(a, b) = self.trace.meaning(atom)? else { return None };
            let rest = &fact - &atom.clone().into();
            (!rest.varies()).then(|| &(a + &(b * &(&rest - &1.into()))) + &1.into())
        });
        [fact].into_iter().chain(of_dividend).collect()
    }
}
