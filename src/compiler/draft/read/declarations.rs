//! Declarations: types, variables and functions.

use super::parser::Parser;
use super::tree::{Function, Kind, Node, Program};
use super::types::{AddressSpace, Type};
use crate::spec::element::ElementType;
use crate::text::c::is_identifier;

/// Those that may also be spelt with two leading underscores.
const QUALIFIERS: &str = "global constant local private generic const kernel volatile restrict \
    restrict__ inline inline__ static extern register read_only write_only read_write attribute__";
const TYPE_WORDS: [&str; 7] = ["unsigned", "signed", "struct", "union", "enum", "typedef", "pipe"];

/// What stands before the first name of a declaration.
pub(super) struct Specifiers {
    base: Type,
    qualifiers: Qualifiers,
    is_typedef: bool,
}

#[derive(Default)]
struct Qualifiers {
    space: Option<AddressSpace>,
    is_const: bool,
    is_kernel: bool,
    required_group: Vec<Node>,
}

struct Declarator {
    name: String,
    declared: Type,
    dimensions: Vec<Node>,
}

fn is_qualifier(word: &str) -> bool {
    let word = word.strip_prefix("__").unwrap_or(word);
    QUALIFIERS.split_whitespace().any(|qualifier| qualifier == word)
}

impl Parser<'_> {
    pub fn program(mut self) -> Program {
        let mut functions = Vec::new();
        while !self.peek(0).is_empty() {
            let start = self.at;
            if self.external(&mut functions).is_none() {
                self.recover(start);
            }
        }
        let Parser { constants, macros, undefined_types, .. } = self;
        Program { functions, constants, macros, undefined_types }
    }

    fn external(&mut self, functions: &mut Vec<Function>) -> Option<()> {
        if self.eat("_Pragma") {
            self.skip();
            return Some(());
        }
        let mut specifiers = self.specifiers()?;
        let start = self.at;
        let name = self.declarator(&specifiers.base)?.name;
        if self.peek(0) != "(" {
            self.at = start;
            let variables = self.variables(&specifiers)?;
            self.constants.push(variables);
            return Some(());
        }
        let open = self.at;
        let formals = self.formals();
        self.at = open;
        self.skip();
        self.qualifiers(&mut specifiers.qualifiers);
        // A prototype ends here.
        (self.peek(0) == "{" && !name.is_empty()).then_some(())?;
        let Qualifiers { is_kernel, required_group, .. } = specifiers.qualifiers;
        functions.push(Function {
            name,
            is_kernel,
            required_group,
            formals,
            body: self.statement(),
        });
        Some(())
    }

    fn formals(&mut self) -> Option<Vec<(String, Type)>> {
        self.expect("(")?;
        if self.peek(1) == ")" {
            self.eat("void");
        }
        let mut formals = Vec::new();
        while !self.eat(")") {
            let base = self.specifiers()?.base;
            let Declarator { name, mut declared, dimensions } = self.declarator(&base)?;
            declared.is_pointer |= !dimensions.is_empty();
            let name = if name.is_empty() { format!("arg{}", formals.len()) } else { name };
            formals.iter().all(|(other, _)| *other != name).then_some(())?;
            formals.push((name, declared));
            (self.eat(",") || self.peek(0) == ")").then_some(())?;
        }
        Some(formals)
    }

    /// The rest of a declaration, with its `;`.
    pub fn variables(&mut self, specifiers: &Specifiers) -> Option<Node> {
        let mut variables = Vec::new();
        while !self.eat(";") {
            let Declarator { name, declared, dimensions } = self.declarator(&specifiers.base)?;
            let value = if self.eat("=") { self.assignment()? } else { Node::nothing() };
            (self.eat(",") || self.peek(0) == ";").then_some(())?;
            if specifiers.is_typedef {
                let bytes = declared.bytes.saturating_mul(self.count(&dimensions));
                self.types.insert(name, Type { bytes, ..declared });
            } else {
                let parts: Vec<Node> = [value].into_iter().chain(dimensions).collect();
                variables.push(Kind::Declare(name, declared).of(parts));
            }
        }
        Some(Kind::Sequence.of(variables))
    }

    fn named(&self, word: &str) -> Option<Type> {
        self.types.get(word).cloned().or_else(|| Type::built_in(word))
    }

    pub fn starts_cast(&self) -> bool {
        let word = self.peek(0);
        is_qualifier(word) || TYPE_WORDS.contains(&word) || self.named(word).is_some()
    }

    pub fn starts_declaration(&self) -> bool {
        self.starts_cast() || (is_identifier(self.peek(0)) && is_identifier(self.peek(1)))
    }

    pub fn type_name(&mut self) -> Option<Type> {
        self.starts_cast().then_some(())?;
        let base = self.specifiers()?.base;
        Some(self.declarator(&base)?.declared)
    }

    fn qualifiers(&mut self, found: &mut Qualifiers) {
        while is_qualifier(self.peek(0)) {
            match self.take().trim_start_matches('_') {
                "global" => found.space = Some(AddressSpace::Global),
                "constant" => found.space = Some(AddressSpace::Constant),
                "local" => found.space = Some(AddressSpace::Local),
                "const" => found.is_const = true,
                "kernel" => found.is_kernel = true,
                "attribute__" => self.attribute(found),
                _ => {}
            }
        }
    }

    fn attribute(&mut self, found: &mut Qualifiers) {
        let start = self.at;
        self.skip();
        let end = std::mem::replace(&mut self.at, start);
        while self.at < end {
            if self.take().trim_matches('_') == "reqd_work_group_size" && self.eat("(") {
                found.required_group = self.list(")").unwrap_or_default();
            }
        }
        self.at = end;
    }

    pub fn specifiers(&mut self) -> Option<Specifiers> {
        let (mut qualifiers, mut base) = (Qualifiers::default(), None);
        let (mut is_typedef, mut is_pipe, mut sign) = (false, false, None);
        loop {
            self.qualifiers(&mut qualifiers);
            let (word, next) = (self.peek(0), self.peek(1));
            match word {
                "typedef" => is_typedef = true,
                "pipe" => is_pipe = true,
                "unsigned" | "signed" => sign = Some(word),
                "int" | "long" if base.is_some() => {}
                "struct" | "union" | "enum" => {
                    base = Some(self.nested(Self::tagged)?);
                    continue;
                }
                _ if base.is_some() => break,
                _ if self.named(word).is_some() => base = self.named(word),
                _ if sign.is_none()
                    && is_identifier(word)
                    && (is_identifier(next) || next == "*") =>
                {
                    let chosen_by = Some(word.to_owned());
                    base = Some(Type { chosen_by, ..Type::scalar(ElementType::F32) });
                    self.types.extend(base.clone().map(|base| (word.into(), base)));
                    self.undefined_types.push(word.into());
                }
                _ => break,
            }
            self.take();
        }
        let mut base = base.or(sign.map(|_| Type::scalar(ElementType::I32)))?;
        if sign == Some("unsigned") {
            base = Type::built_in(&format!("u{}", base.element.c_name())).unwrap_or(base);
        }
        if is_pipe {
            base = Type::opaque("pipe");
        }
        base.space = qualifiers.space.unwrap_or(base.space);
        base.is_const |= qualifiers.is_const && !base.is_pointer;
        Some(Specifiers { base, qualifiers, is_typedef })
    }

    /// A struct, a union or an enum.
    fn tagged(&mut self) -> Option<Type> {
        let keyword = self.take();
        self.qualifiers(&mut Qualifiers::default());
        let tag =
            format!("{keyword} {}", if is_identifier(self.peek(0)) { self.take() } else { "" });
        if !self.eat("{") {
            return Some(self.named(&tag).unwrap_or_else(|| Type::opaque(&tag)));
        }
        let mut fields = Vec::new();
        let int = Type::scalar(ElementType::I32);
        while !self.eat("}") {
            if keyword == "enum" {
                let name = self.take();
                let value = if self.eat("=") { self.assignment()? } else { Node::nothing() };
                (self.eat(",") || self.peek(0) == "}").then_some(())?;
                self.constants.push(Kind::Declare(name.into(), int.clone()).of([value]));
                continue;
            }
            let base = self.specifiers()?.base;
            while !self.eat(";") {
                let Declarator { declared, dimensions, .. } = self.declarator(&base)?;
                fields.push((declared, self.count(&dimensions)));
                (self.eat(",") || self.peek(0) == ";").then_some(())?;
            }
        }
        let whole = if keyword == "enum" { int } else { Type::record(&fields, keyword == "union") };
        self.types.insert(tag, whole.clone());
        Some(whole)
    }

    fn count(&self, dimensions: &[Node]) -> i64 {
        let values = dimensions.iter().map(|node| self.value_of(node).unwrap_or(1).max(1));
        values.fold(1, i64::saturating_mul)
    }

    fn declarator(&mut self, base: &Type) -> Option<Declarator> {
        let (mut declared, mut ignored) = (base.clone(), Qualifiers::default());
        while self.eat("*") {
            declared.is_pointer = true;
            self.qualifiers(&mut ignored);
        }
        let name = if is_identifier(self.peek(0)) { self.take() } else { "" }.to_owned();
        let mut dimensions = Vec::new();
        while self.eat("[") {
            dimensions.push(self.list("]")?.pop().unwrap_or_else(Node::nothing));
        }
        self.qualifiers(&mut ignored);
        Some(Declarator { name, declared, dimensions })
    }
}
