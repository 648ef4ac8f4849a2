//! Calls of the source's own functions, and of OpenCL C's.

use super::{Meaning, Target, Tracer, Usage, Value};
use crate::compiler::draft::layout::COMPONENTS;
use crate::compiler::draft::poly::{Atom, Operation, Poly};
use crate::compiler::front::tree::Expr;
use crate::spec::Total;

const MOST_CALLS: usize = 16;

impl Tracer<'_> {
    pub(super) fn built_in(&mut self, name: &str, operands: &[Expr]) -> Value {
        let values: Vec<Value> = operands.iter().map(|operand| self.value(operand)).collect();
        self.trace.enqueues |= name == "enqueue_kernel" || name == "get_default_queue";
        if ["native_", "half_", "fast_"].iter().any(|start| name.starts_with(start))
            || name == "mad"
        {
            self.trace.precision.insert(name.into());
        }
        let on_vectors = self.on_image(name, &values).or_else(|| self.on_parts(name, &values));
        if let Some(value) = on_vectors {
            return value;
        }
        let known = self.query(name, &values).or_else(|| self.on_memory(name, &values));
        known.unwrap_or_else(|| self.on_numbers(name, &values)).into()
    }

    /// `function` is a place in the unit's functions.
    pub(super) fn call(&mut self, function: usize, operands: &[Expr]) -> Value {
        if self.returns.len() >= MOST_CALLS {
            return self.built_in("", operands);
        }
        let values: Vec<Value> = operands.iter().map(|operand| self.value(operand)).collect();
        let (names, facts, had_left) = (self.names.len(), self.facts.len(), self.has_left);
        let parameters = &self.program.unit.functions[function].parameters;
        let formals = parameters.iter().zip(&self.program.formals[function]);
        for ((&id, (_, formal)), value) in formals.zip(values) {
            let value = self.convert(value, formal);
            self.names.push((id, value));
        }
        self.returns.push(Vec::new());
        self.body(function);
        self.names.truncate(names);
        self.facts.truncate(facts);
        self.has_left = had_left;
        let returned = self.returns.pop().unwrap_or_default();
        self.either(returned)
    }

    fn on_parts(&mut self, name: &str, values: &[Value]) -> Option<Value> {
        let (first, lanes) = (values.first()?, values.iter().map(|it| it.parts.len()).max()?);
        match name {
            _ if lanes == 0 || values.iter().any(|it| it.target != Target::Nothing) => None,
            "all" => Some(Value { yes: first.yes.clone(), ..self.unknown(&[&first.poly]).into() }),
            "any" => Some(Value { no: first.no.clone(), ..self.unknown(&[&first.poly]).into() }),
            _ if name.starts_with("convert_") => Some(first.clone()),
            "min" | "max" | "clamp" | "mad24" | "mul24" => {
                let parts = COMPONENTS.iter().take(lanes).map(|lane| {
                    self.on_numbers(
                        name,
                        &Vec::from_iter(values.iter().map(|it| it.part(lane).into())),
                    )
                });
                let parts = parts.collect();
                Some(self.vector_of(parts))
            }
            _ => None,
        }
    }

    /// The functions that tell a work-item where it is.
    fn query(&mut self, name: &str, values: &[Value]) -> Option<Poly> {
        let atom: fn(usize) -> Atom = match name {
            "get_global_id" | "get_global_offset" => Atom::GlobalId,
            "get_local_id" => Atom::LocalId,
            "get_group_id" => Atom::Group,
            "get_global_size" => Atom::GlobalSize,
            "get_local_size" | "get_enqueued_local_size" => Atom::LocalSize,
            "get_num_groups" => Atom::Groups,
            "get_global_linear_id" => return self.query("get_global_id", &[Value::default()]),
            _ => return None,
        };
        let axis = values.first()?.poly.number().filter(|axis| (0..3).contains(axis));
        self.trace.is_partial |= axis.is_none();
        let axis = axis? as usize;
        self.trace.dimensions = self.trace.dimensions.max(axis + 1);
        self.trace.asked.insert(atom(axis));
        Some(match atom(axis) {
            _ if name == "get_global_offset" => self.givens.offsets[axis].clone(),
            Atom::LocalSize(_) => self.givens.local_sizes[axis].clone(),
            id @ Atom::GlobalId(_) => &Poly::from(id) + &self.givens.offsets[axis],
            other => other.into(),
        })
    }

    fn on_memory(&mut self, name: &str, values: &[Value]) -> Option<Poly> {
        let (one, nothing) = (Poly::from(1), Poly::default());
        self.trace.cooperates |=
            ["barrier", "work_group_", "sub_group_"].iter().any(|part| name.contains(part));
        let join = name.strip_prefix("work_group_reduce_").and_then(join_named);
        self.trace.join = self.trace.join.or(join);
        match values {
            [index, pointer] if name.starts_with("vload") => {
                let at = self.vector(name, index, pointer, Usage::Read, &nothing);
                if let Target::Argument { place, .. } = at.target {
                    return Some(self.content(place, at.poly));
                }
            }
            [value, index, pointer] if name.starts_with("vstore") => {
                self.vector(name, index, pointer, Usage::Write, &value.poly);
            }
            [pointer, ..] if name.starts_with("atomic_") || name.starts_with("atom_") => {
                let usage = match name {
                    _ if name.contains("load") => Usage::Read,
                    _ if name.contains("add") || name.contains("inc") => Usage::Tally,
                    _ => Usage::Atomic,
                };
                self.access(pointer, &one, usage, &nothing);
                if usage == Usage::Tally && matches!(pointer.target, Target::Argument { .. }) {
                    return Some(self.variable(Meaning::Ticket, &[]));
                }
            }
            [to, from, count, _] if name == "async_work_group_copy" => {
                self.access(from, &count.poly, Usage::Read, &nothing);
                self.access(to, &count.poly, Usage::Write, &nothing);
            }
            [.., pointer] if matches!(name, "sincos" | "fract" | "modf" | "frexp" | "remquo") => {
                self.access(pointer, &one, Usage::Write, &nothing);
            }
            _ if matches!(name, "prefetch" | "printf") => {}
            _ => {
                // Nothing is known of what this function does with a pointer.
                for pointer in values.iter().filter(|value| value.target != Target::Nothing) {
                    let count = self.unknown(&[]);
                    self.access(pointer, &count, Usage::Atomic, &nothing);
                }
                return None;
            }
        }
        Some(self.unknown(&[]))
    }

    /// Notes a `vloadN` or `vstoreN`, and gives the address of its first element.
    fn vector(
        &mut self,
        name: &str,
        index: &Value,
        base: &Value,
        usage: Usage,
        of: &Poly,
    ) -> Value {
        let digits: String = name.chars().filter(char::is_ascii_digit).take(2).collect();
        let width: i64 = digits.parse().unwrap_or(1);
        let stride = if width == 3 && name.contains("a_half") { 4 } else { width };
        let at = self.binary("+", base.clone(), (&index.poly * &stride.into()).into());
        self.access(&at, &width.into(), usage, of);
        at
    }

    fn on_numbers(&mut self, name: &str, values: &[Value]) -> Poly {
        let polys: Vec<&Poly> = values.iter().map(|value| &value.poly).collect();
        let name = name.trim_start_matches("native_").trim_start_matches("half_");
        let roots = polys.iter().flat_map(|poly| self.trace.roots(poly)).collect::<Vec<_>>();
        match name {
            "log" | "log2" | "log10" | "rsqrt" | "recip" | "divide" | "fmod" | "remainder"
            | "pow" | "powr" | "normalize" | "tgamma" | "lgamma" => {
                self.trace.nonzero.extend(roots)
            }
            "acosh" => self.trace.above_one.extend(roots),
            _ => {}
        }
        match (name, &polys[..]) {
            ("mul24", [a, b]) => self.arithmetic("*", a, b),
            ("mad24", [a, b, c]) => {
                let product = self.arithmetic("*", a, b);
                self.arithmetic("+", &product, c)
            }
            ("min", [a, b])
                if !a.varies() && !b.varies() && a.complexity() + b.complexity() < 8 =>
            {
                a.apply(Operation::Min, b)
            }
            ("min", &[a, b]) => self.variable(Meaning::AtMost(vec![a.clone(), b.clone()]), &polys),
            ("clamp", &[_, _, most]) => self.variable(Meaning::AtMost(vec![most.clone()]), &polys),
            ("max", _) => {
                self.either(values.iter().map(|value| (value.clone(), Vec::new())).collect()).poly
            }
            ("convert_int" | "convert_uint" | "convert_long", &[only]) => only.clone(),
            _ => self.unknown(&polys),
        }
    }
}

/// The total that an operator or a function works towards.
pub(super) fn join_named(name: &str) -> Option<Total> {
    match name {
        "+" | "add" => Some(Total::Sum),
        "min" | "fmin" => Some(Total::Min),
        "max" | "fmax" => Some(Total::Max),
        _ => None,
    }
}
