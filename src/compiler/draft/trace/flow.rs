//! Blocks, branches and loops.

use super::{Facts, Meaning, Target, Tracer, Value};
use crate::compiler::draft::poly::Poly;
use crate::compiler::draft::read::{Kind, Node};
use std::collections::BTreeMap;

/// Facts beyond this many are let go, which only makes bounds looser.
const MOST_FACTS: usize = 48;

/// For each variable that a loop changes: the operator and operand, if it changes once a turn.
type Changes<'n> = BTreeMap<&'n str, Option<(&'n str, &'n Node)>>;

impl Tracer<'_> {
    pub(super) fn statement(&mut self, node: &Node) -> Value {
        match (&node.kind, &node.parts[..]) {
            (Kind::Choice, [condition, yes, no]) => return self.choice(condition, yes, no),
            (Kind::Sequence, parts) => {
                let values: Vec<Value> = parts.iter().map(|part| self.value(part)).collect();
                let polys: Vec<&Poly> = values.iter().map(|value| &value.poly).collect();
                return self.unknown(&polys).into();
            }
            (Kind::Block, parts) => {
                let outer = self.names.len();
                parts.iter().for_each(|part| drop(self.value(part)));
                self.names.truncate(outer);
            }
            (Kind::Loop, [condition, body, step]) => self.repeat(node, condition, body, step),
            (Kind::Return, [value]) => {
                let returned = (self.value(value), self.facts.clone());
                self.returns.last_mut().into_iter().for_each(|all| all.push(returned.clone()));
                self.has_left = true;
            }
            (Kind::Jump, _) => self.has_left = true,
            _ => self.trace.is_partial = true,
        }
        Value::default()
    }

    fn assume(&mut self, facts: &[Poly]) {
        let room = MOST_FACTS.saturating_sub(self.facts.len());
        self.facts.extend(facts.iter().take(room).cloned());
    }

    /// Follows one path. It gives the facts at its end, or none if that is never reached.
    fn branch(&mut self, given: &[Poly], node: &Node) -> (Value, Option<Facts>) {
        let (outer, had_left) = (self.facts.len(), std::mem::take(&mut self.has_left));
        self.assume(given);
        let value = self.value(node);
        let facts = self.facts.split_off(outer);
        (value, (!std::mem::replace(&mut self.has_left, had_left)).then_some(facts))
    }

    pub(super) fn logical(&mut self, is_and: bool, a: &Node, b: &Node) -> Value {
        let a = self.value(a);
        let (b, _) = self.branch(if is_and { &a.yes } else { &a.no }, b);
        let value = self.unknown(&[&a.poly, &b.poly]).into();
        match is_and {
            true => Value { yes: [a.yes, b.yes].concat(), ..value },
            false => Value { no: [a.no, b.no].concat(), ..value },
        }
    }

    fn choice(&mut self, condition: &Node, yes: &Node, no: &Node) -> Value {
        let (condition, before) = (self.value(condition), self.names.clone());
        let (yes, after_yes) = self.branch(&condition.yes, yes);
        let names_if_yes = std::mem::replace(&mut self.names, before);
        let (no, after_no) = self.branch(&condition.no, no);
        match (after_yes, after_no) {
            (None, None) => self.has_left = true,
            (None, Some(facts)) => self.assume(&facts),
            (Some(facts), None) => {
                self.names = names_if_yes;
                self.assume(&facts);
            }
            (Some(if_yes), Some(if_no)) => {
                let both = |yes, no| vec![(yes, if_yes.clone()), (no, if_no.clone())];
                for (index, (_, yes)) in names_if_yes.into_iter().enumerate() {
                    let Some((_, no)) = self.names.get(index) else { break };
                    if (&yes.poly, &yes.target) != (&no.poly, &no.target) {
                        self.names[index].1 = self.either(both(yes, no.clone()));
                    }
                }
                return self.either(both(yes, no));
            }
        }
        Value::default()
    }

    pub(super) fn either(&mut self, mut options: Vec<(Value, Facts)>) -> Value {
        if options.len() == 1 {
            return options.remove(0).0;
        }
        let mut targets = options.iter().map(|(value, _)| &value.target);
        let target = targets.find(|target| **target != Target::Nothing).cloned();
        // A pointer into one of two buffers is followed into the first alone.
        self.trace.is_partial |= targets.any(|other| {
            matches!(other, Target::Argument { .. }) && Some(other) != target.as_ref()
        });
        let from: Vec<&Poly> = options.iter().map(|(value, _)| &value.poly).collect();
        let polys = options.iter().map(|(value, facts)| (value.poly.clone(), facts.clone()));
        let poly = self.variable(Meaning::Either(polys.collect()), &from);
        Value { target: target.unwrap_or_default(), ..poly.into() }
    }

    fn repeat(&mut self, whole: &Node, condition: &Node, body: &Node, step: &Node) {
        let mut changes = Changes::new();
        whole.parts.iter().for_each(|part| note_changes(part, false, &mut changes));
        let turn = self.variable(Meaning::DeviceLock, &[]);
        let (outer_loops, outer_facts) = (self.loops.len(), self.facts.len());
        self.loops.extend(turn.atoms());
        for name in changes.keys() {
            let Some(first) = self.named(name).cloned() else { continue };
            let value = self.on_any_turn(first, changes[name], &changes, &turn);
            self.named(name).into_iter().for_each(|slot| *slot = value.clone());
        }
        let holds = match (&condition.kind, &condition.parts[..]) {
            // A counter that is run until it equals its end stays below that.
            (Kind::Binary(operator), [a, b]) if operator == "!=" => {
                let (a, b) = (self.value(a).poly, self.value(b).poly);
                let rises = a.divide(&turn).0.is_positive();
                self.compare(if rises { "<" } else { ">" }, &a, &b).yes
            }
            _ => self.value(condition).yes,
        };
        self.assume(&holds);
        self.branch(&[], body);
        self.value(step);
        self.facts.truncate(outer_facts);
        self.loops.truncate(outer_loops);
        for name in changes.keys() {
            let Some(last) = self.named(name).cloned() else { continue };
            let poly = self.unknown(&[&last.poly]);
            let value = Value { target: last.target, ..poly.into() };
            self.named(name).into_iter().for_each(|slot| *slot = value.clone());
        }
    }

    fn on_any_turn(
        &mut self,
        first: Value,
        change: Option<(&str, &Node)>,
        changes: &Changes<'_>,
        turn: &Poly,
    ) -> Value {
        let is_unsteady = |node: &Node| match &node.kind {
            Kind::Word(name) => changes.contains_key(name.as_str()),
            kind => matches!(kind, Kind::Index | Kind::Assign(_)),
        };
        let poly = match change.filter(|(_, operand)| !operand.any(&is_unsteady)) {
            Some((operator @ ("+" | "-"), operand)) => {
                let step = self.value(operand).poly;
                let distance = self.arithmetic("*", &step, turn);
                return self.binary(operator, first, distance.into());
            }
            Some((">>" | "/", _)) => {
                self.variable(Meaning::AtMost(vec![first.poly.clone()]), &[&first.poly])
            }
            _ => self.unknown(&[&first.poly]),
        };
        Value { target: first.target, ..poly.into() }
    }
}

fn note_changes<'n>(node: &'n Node, is_nested: bool, changes: &mut Changes<'n>) {
    match (&node.kind, &node.parts[..]) {
        (Kind::Assign(operator), [Node { kind: Kind::Word(name), .. }, operand]) => {
            let change = match (&operand.kind, &operand.parts[..]) {
                (Kind::Binary(inner), [Node { kind: Kind::Word(same), .. }, by])
                    if operator.is_empty() && same == name =>
                {
                    (inner.as_str(), by)
                }
                _ => (operator.as_str(), operand),
            };
            let is_once = !is_nested && !changes.contains_key(name.as_str());
            changes.insert(name, is_once.then_some(change));
        }
        (Kind::Declare(name, _), _) => drop(changes.insert(name, None)),
        _ => {}
    }
    let is_nested = is_nested || matches!(node.kind, Kind::Loop);
    node.parts.iter().for_each(|part| note_changes(part, is_nested, changes));
}
