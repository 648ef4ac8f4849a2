//! The value of each kind of expression.

use super::calls::join_named;
use super::{Access, Meaning, Subscript, Target, Tracer, Usage, Value, Variable};
use crate::compiler::draft::layout::{Form, Layout};
use crate::compiler::draft::poly::{Atom, Operation, Poly};
use crate::compiler::front::tree::{Expr, ExprKind, VariableId};
use crate::compiler::front::types::{AddressSpace, Length, Type};

const MOST_DEPTH: usize = 300;
const MOST_STEPS: usize = 50_000;
/// Indices are far smaller than this. Arithmetic on data is not, and need not be followed.
const MOST_COMPLEXITY: usize = 40;
/// What `++` adds.
pub(super) static ONE: Expr =
    Expr { kind: ExprKind::Integer(String::new(), 1), parts: Vec::new(), ty: Type::INT };

impl Tracer<'_> {
    /// Goes one level down, unless the trace is too deep or too long already.
    pub(super) fn nested<T>(&mut self, follow: impl FnOnce(&mut Self) -> T) -> Option<T> {
        self.steps += 1;
        if self.depth > MOST_DEPTH || self.steps > MOST_STEPS {
            self.trace.is_partial = true;
            return None;
        }
        self.depth += 1;
        let result = follow(self);
        self.depth -= 1;
        Some(result)
    }

    pub(super) fn value(&mut self, expr: &Expr) -> Value {
        self.nested(|tracer| tracer.evaluate(expr)).unwrap_or_else(|| self.unknown(&[]).into())
    }

    fn evaluate(&mut self, expr: &Expr) -> Value {
        if let Type::Scalar(element) | Type::Vector(element, _) = expr.ty
            && element.is_float()
        {
            self.trace.precision.insert(element.to_string());
        }
        match (&expr.kind, &expr.parts[..]) {
            (&ExprKind::Integer(_, number), _) => self.number(number).into(),
            (ExprKind::Symbol(name), _) => self.symbol(name).into(),
            (&ExprKind::Variable(id), _) => self.current(id),
            (ExprKind::SizeOf(ty), _) => self.size_of(ty).into(),
            (ExprKind::Unary(operator), [operand]) => self.unary(operator, operand),
            (ExprKind::Binary(operator @ ("&&" | "||")), [a, b]) => {
                self.logical(*operator == "&&", a, b)
            }
            (ExprKind::Binary(operator), [a, b]) => {
                let (a, b) = (self.value(a), self.value(b));
                self.binary(operator, a, b)
            }
            (ExprKind::Assign(operator), [target, source]) => {
                self.assign(*operator, target, source)
            }
            (&ExprKind::Increment { operator, is_prefix }, [target]) => {
                let new = self.assign(Some(operator), target, &ONE);
                let back = Poly::from(if is_prefix { 0 } else { -1 });
                self.binary(operator, new, back.into())
            }
            (ExprKind::Conditional, [condition, yes, no]) => {
                self.choice(condition, |tracer| tracer.value(yes), |tracer| tracer.value(no))
            }
            (ExprKind::AddressOf, [operand]) => self.address(operand),
            (ExprKind::Index | ExprKind::Deref, _) => {
                let address = self.address(expr);
                self.element(address, expr)
            }
            (ExprKind::Member(member), [whole]) => self.member(whole, member, &expr.ty),
            (ExprKind::Cast | ExprKind::List, parts) if matches!(expr.ty, Type::Vector(..)) => {
                self.vector_literal(parts, &expr.ty)
            }
            (ExprKind::Cast, [operand]) => {
                let value = self.value(operand);
                self.convert(value, &self.program.layouts.of(&expr.ty))
            }
            (ExprKind::Vector, parts) => self.vector_literal(parts, &expr.ty),
            (&ExprKind::Call(function), operands) => self.call(function, operands),
            (ExprKind::BuiltIn(name), operands) => self.built_in(name, operands),
            // A pointer that is put in a list escapes, as into a function that is not known.
            (ExprKind::List, items) => self.built_in("", items),
            _ => self.unknown(&[]).into(),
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

    pub(super) fn named(&mut self, id: VariableId) -> Option<&mut Value> {
        self.names.iter_mut().rev().find(|(known, _)| *known == id).map(|(_, value)| value)
    }

    fn current(&mut self, id: VariableId) -> Value {
        self.named(id).cloned().unwrap_or_else(|| self.unknown(&[]).into())
    }

    fn number(&mut self, number: i128) -> Poly {
        i64::try_from(number).map_or_else(|_| self.unknown(&[]), Poly::from)
    }

    fn symbol(&mut self, name: &str) -> Poly {
        if !self.givens.undefined.contains(name) && !self.program.overridable.contains_key(name) {
            return self.unknown(&[]);
        }
        self.trace.macros.insert(name.into());
        Poly::name(name)
    }

    fn length(&mut self, length: &Length) -> Poly {
        match self.program.findings.lengths.get(&length.text) {
            Some(expr) => self.value(expr).poly,
            None => self.number(length.value.into()),
        }
    }

    fn size_of(&mut self, ty: &Type) -> Poly {
        let Type::Array(element, length) = ty else {
            return self.program.layouts.of_value(ty).bytes.into();
        };
        let (length, each) = (self.length(length), self.size_of(element));
        self.arithmetic("*", &length, &each)
    }

    pub(super) fn declare(&mut self, id: VariableId, first: Option<&Expr>) {
        let declared = &self.program.unit.variable(id).ty;
        let layout = self.program.layouts.of(&declared.ty);
        let is_local = declared.space.unwrap_or(layout.space) == AddressSpace::Local;
        self.trace.cooperates |= is_local;
        let mut value = match first {
            Some(first) => self.value(first),
            None => self.unknown(&[]).into(),
        };
        value = self.convert(value, &layout);
        let (mut dimensions, mut ty) = (Vec::new(), &declared.ty);
        while let Type::Array(element, length) = ty {
            dimensions.push(self.length(length));
            ty = element;
        }
        if !dimensions.is_empty() {
            value = Value { target: Target::Array { dimensions, is_local }, ..Value::default() };
        }
        self.names.push((id, value));
    }

    pub(super) fn convert(&mut self, mut value: Value, to: &Layout) -> Value {
        match &mut value.target {
            Target::Argument { bytes, .. } if to.is_pointer => *bytes = to.bytes,
            // An integer fills every component of a vector.
            Target::Nothing
                if value.parts.is_empty() && to.lanes() > 1 && !to.element.is_float() => {}
            Target::Nothing if !to.is_countable() && value.parts.is_empty() => {
                return self.unknown(&[&value.poly]).into();
            }
            _ => {}
        }
        value
    }

    fn unary(&mut self, operator: &str, operand: &Expr) -> Value {
        let value = self.value(operand);
        match operator {
            "+" => value,
            "-" => (&Poly::default() - &value.poly).into(),
            "!" => Value { yes: value.no, no: value.yes, ..self.unknown(&[&value.poly]).into() },
            _ => self.unknown(&[&value.poly]).into(),
        }
    }

    /// A pointer to the element that an expression names, or to the one that it is a part of.
    fn address(&mut self, expr: &Expr) -> Value {
        match (&expr.kind, &expr.parts[..]) {
            (ExprKind::Member(_), [whole]) => self.address(whole),
            (ExprKind::Index | ExprKind::Deref, [pointer, ..]) if self.is_stored(pointer) => {
                self.trace.follows_stored_pointer = true;
                self.value(pointer)
            }
            (ExprKind::Index, [array, index]) if is_in_field(array) => {
                self.value(index);
                self.address(array)
            }
            (ExprKind::Index, [pointer, index]) => {
                let (pointer, index) = (self.value(pointer), self.value(index));
                self.binary("+", pointer, index)
            }
            (ExprKind::Deref, [pointer]) => self.value(pointer),
            _ => {
                let old = self.value(expr).poly;
                let new: Value = self.unknown(&[&old]).into();
                // Whoever has the address of a variable may change it.
                if let ExprKind::Variable(id) = expr.kind
                    && let Some(value) = self.named(id).filter(|v| v.target == Target::Nothing)
                {
                    *value = new.clone();
                }
                new
            }
        }
    }

    /// Whether an expression reads a pointer from a buffer.
    fn is_stored(&mut self, expr: &Expr) -> bool {
        let mut root = expr;
        while let ExprKind::Member(_) | ExprKind::Index | ExprKind::Deref = root.kind {
            root = &root.parts[0];
        }
        let ExprKind::Variable(id) = root.kind else { return false };
        let is_buffer = |it: &mut Value| matches!(it.target, Target::Argument { .. });
        expr.ty.pointee().is_some() && root != expr && self.named(id).is_some_and(is_buffer)
    }

    pub(super) fn access(&mut self, at: &Value, count: &Poly, usage: Usage, written: &Poly) {
        match &at.target {
            &Target::Argument { place, bytes } => self.trace.accesses.push(Access {
                argument: place,
                offset: at.poly.clone(),
                width: count * &bytes.into(),
                coordinates: Vec::new(),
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

    /// What `expr` finds at an address. A row of a buffer stays a pointer, to its first element.
    fn element(&mut self, at: Value, expr: &Expr) -> Value {
        match (&at.target, &expr.ty) {
            (&Target::Argument { place, .. }, Type::Array(element, _)) if !is_in_field(expr) => {
                let bytes = self.program.layouts.of_value(element).bytes;
                Value { target: Target::Argument { place, bytes }, ..at }
            }
            _ => self.load(at),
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
        let (name, formal) = &self.formals[place];
        if let Some(bytes) = offset.number().filter(|_| formal.form == Form::Scalar)
            && self.givens.settings.contains(&place)
        {
            return self.name_setting(format!("{name}_{}", bytes / formal.item_bytes));
        }
        let key = (place, offset);
        if let Some(known) = self.loaded.get(&key) {
            return known.clone();
        }
        let range = Atom::Range(place).into();
        let content = match formal.element.is_float() || formal.space == AddressSpace::Local {
            true => self.unknown(&[&range]),
            false => self.variable(Meaning::Data(place), &[]),
        };
        self.loaded.insert(key, content.clone());
        content
    }

    fn assign(&mut self, operator: Option<&str>, target: &Expr, source: &Expr) -> Value {
        let mut value = self.value(source);
        if let ExprKind::Variable(id) = target.kind {
            let old = self.current(id);
            if let Some(operator) = operator {
                value = self.binary(operator, old.clone(), value);
            }
            let is_redirected = matches!(old.target, Target::Argument { .. })
                && !self.loops.is_empty()
                && old.target != value.target;
            self.trace.is_partial |= is_redirected;
            self.named(id).into_iter().for_each(|slot| *slot = value.clone());
            return value;
        }
        if let ExprKind::Member(member) = &target.kind
            && let ExprKind::Variable(id) = target.parts[0].kind
        {
            if let Some(operator) = operator {
                let old = self.value(target);
                value = self.binary(operator, old, value);
            }
            self.set_member(id, target, member, &value);
            return value;
        }
        let at = self.address(target);
        self.note_join(&at, operator, source);
        if let Some(operator) = operator {
            let old = self.load(at.clone());
            value = self.binary(operator, old, value);
        }
        self.access(&at, &1.into(), Usage::Write, &value.poly);
        value
    }

    fn note_join(&mut self, at: &Value, operator: Option<&str>, source: &Expr) {
        let is_local = match at.target {
            Target::Argument { place, .. } => self.formals[place].1.space == AddressSpace::Local,
            Target::Array { is_local, .. } => is_local,
            Target::Nothing | Target::Image(_) => false,
        };
        let name = match &source.kind {
            ExprKind::BuiltIn(name) => name,
            _ => "",
        };
        let join =
            join_named(operator.unwrap_or(name)).filter(|_| is_local && !self.loops.is_empty());
        self.trace.join = self.trace.join.or(join);
    }

    pub(super) fn binary(&mut self, operator: &str, a: Value, b: Value) -> Value {
        let step = |pointer: &Value| match pointer.target {
            Target::Argument { bytes, .. } => Some(Poly::from(bytes)),
            Target::Array { .. } => Some(1.into()),
            _ => None,
        };
        match (operator, step(&a), step(&b)) {
            (",", ..) => b,
            _ if !a.parts.is_empty() || !b.parts.is_empty() => self.part_by_part(operator, &a, &b),
            ("+", None, Some(_)) => self.binary("+", b, a),
            ("+" | "-", Some(step), None) => {
                Value { poly: self.arithmetic(operator, &a.poly, &(&b.poly * &step)), ..a }
            }
            // A pointer below another is so by a whole element.
            ("<", Some(step), Some(_)) => {
                let yes = self.compare("<=", &(&a.poly + &step), &b.poly).yes;
                Value { yes, ..self.compare("<", &a.poly, &b.poly) }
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
        for (axis, size) in self.givens.local_sizes.iter().enumerate().take(self.trace.dimensions) {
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

/// Whether an expression is a field, or an element of one.
fn is_in_field(expr: &Expr) -> bool {
    match expr.kind {
        ExprKind::Index => is_in_field(&expr.parts[0]),
        _ => matches!(expr.kind, ExprKind::Member(_)),
    }
}
