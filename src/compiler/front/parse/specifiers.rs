//! What stands before the first name of a declaration.

use super::attributes::Attributes;
use super::scope::Meaning;
use super::{Parser, Read};
use crate::compiler::front::built_in::names::{integer_of, type_named};
use crate::compiler::front::types::{AddressSpace, Qualified, Type};
use crate::spec::element::ElementType;
use crate::text::c::is_identifier;

pub(super) struct Specifiers {
    pub base: Qualified,
    pub attributes: Attributes,
    pub is_typedef: bool,
    pub is_static: bool,
    pub is_extern: bool,
    pub is_kernel: bool,
}

/// A keyword that may start a declaration, without the underscores that it may have.
pub(super) fn keyword(word: &str) -> Option<&str> {
    let bare = word.strip_prefix("__").map(|rest| rest.strip_suffix("__").unwrap_or(rest));
    match bare.unwrap_or(word) {
        found @ ("global" | "constant" | "local" | "private" | "generic" | "const" | "volatile"
        | "restrict" | "kernel" | "inline" | "read_only" | "write_only" | "read_write"
        | "signed") => Some(found),
        "attribute" => bare,
        "typedef" | "static" | "extern" | "register" | "auto" | "unsigned" | "struct" | "union"
        | "enum" | "char" | "short" | "int" | "long"
            if bare.is_none() =>
        {
            Some(word)
        }
        _ => None,
    }
}

impl Parser<'_, '_> {
    fn named_type(&self, name: &str) -> Option<Qualified> {
        match self.scopes.find(name, self.next) {
            Some(Meaning::Type(named)) => Some(named.clone()),
            Some(_) => None,
            None => type_named(name).map(Qualified::from),
        }
    }

    /// Whether a type starts at the token that is `ahead` of the next.
    pub(super) fn starts_type(&self, ahead: usize) -> bool {
        keyword(self.peek(ahead)).is_some() || self.named_type(self.peek(ahead)).is_some()
    }

    pub(super) fn starts_declaration(&self) -> bool {
        let is_name = |ahead| is_identifier(self.peek(ahead));
        self.starts_type(0) || (is_name(0) && is_name(1) && self.peek(0) != "sizeof")
    }

    /// Takes one qualifier, if that comes next.
    pub(super) fn qualifier(&mut self, of: &mut Qualified) -> bool {
        match keyword(self.peek(0)).unwrap_or("") {
            "global" => of.space = Some(AddressSpace::Global),
            "constant" => of.space = Some(AddressSpace::Constant),
            "local" => of.space = Some(AddressSpace::Local),
            "private" => of.space = Some(AddressSpace::Private),
            "generic" => of.space = Some(AddressSpace::Generic),
            "const" => of.is_const = true,
            "volatile" => of.is_volatile = true,
            "restrict" => of.is_restrict = true,
            _ => return false,
        }
        self.take();
        true
    }

    pub(super) fn specifiers(&mut self) -> Read<Specifiers> {
        let (mut own, mut attributes) = (Qualified::from(Type::Void), Attributes::default());
        let (mut named, mut words): (Option<Qualified>, Vec<&str>) = (None, Vec::new());
        let mut has_type = false;
        loop {
            let word = self.peek(0);
            match keyword(word) {
                Some("attribute") => self.attributes(&mut attributes)?,
                Some("struct" | "union" | "enum") => {
                    named = Some(self.nested(Self::tagged)?.into())
                }
                Some(_) if self.qualifier(&mut own) => {}
                Some(found) => {
                    has_type |=
                        matches!(found, "signed" | "unsigned" | "char" | "short" | "int" | "long");
                    words.push(found);
                    self.take();
                }
                None if has_type || named.is_some() => break,
                None if word == "pipe" && self.starts_type(1) => words.push(self.take()),
                None => named = Some(self.plain_type()?),
            }
        }
        let has = |word: &str| words.contains(&word);
        let mut base = match named {
            Some(named) if !has_type => named,
            None if words.iter().filter(|word| **word == "long").count() < 2 => integer(&words),
            _ => self.refuse_or("OpenCL C has no such type", integer(&words))?,
        };
        if has("pipe") {
            base.ty = Type::Opaque("pipe".into());
        }
        let access = ["read_only", "write_only", "read_write"].into_iter().find(|word| has(word));
        if let (Some(access), Type::Opaque(name)) = (access, &mut base.ty) {
            *name = format!("{access} {name}");
        }
        base.space = own.space.or(base.space);
        base.is_const |= own.is_const;
        base.is_volatile |= own.is_volatile;
        base.is_restrict |= own.is_restrict;
        let [is_typedef, is_static, is_extern, is_kernel] =
            ["typedef", "static", "extern", "kernel"].map(has);
        Ok(Specifiers { base, attributes, is_typedef, is_static, is_extern, is_kernel })
    }

    /// A type that is one name.
    fn plain_type(&mut self) -> Read<Qualified> {
        let name = self.name().ok_or_else(|| self.unexpected("a type"))?;
        if let Some(named) = self.named_type(name) {
            return Ok(named);
        }
        let known = self.scopes.find(name, self.next);
        if let Some(Meaning::Unread(obstacle)) = known {
            return Err(obstacle.clone());
        }
        let may_be_type = known.is_none() && (is_identifier(self.peek(0)) || self.peek(0) == "*");
        if !may_be_type || !self.context.is_lenient() {
            return Err(self.refuse(format!("`{name}` stands where a type must, and names none")));
        }
        let float = Qualified::from(Type::Scalar(ElementType::F32));
        self.scopes.declare_in_file(name, Meaning::Type(float.clone()), 0);
        self.context.findings.undefined_types.push(name.into());
        Ok(float)
    }
}

/// The type that C's own words for integers name.
fn integer(words: &[&str]) -> Qualified {
    let sizes = [("char", 1), ("short", 2), ("long", 8)];
    let bytes = sizes.iter().find(|(word, _)| words.contains(word)).map_or(4, |(_, bytes)| *bytes);
    integer_of(bytes, !words.contains(&"unsigned")).map_or(Type::INT, Type::Scalar).into()
}
