//! Attributes and pragmas. An attribute that is not known to leave the meaning alone is refused.

use super::{Parser, Read};
use crate::compiler::front::built_in::names::{is_among, shape};
use crate::compiler::front::token::{PRAGMA, PRAGMA_END, spelling};
use crate::compiler::front::tree::Expr;

/// Those whose operands, if they have any, are integers.
const KEPT: &str = "aligned packed always_inline noinline overloadable unused used const pure nosvm \
    convergent nothrow flatten work_group_size_hint intel_reqd_sub_group_size \
    amdgpu_flat_work_group_size amdgpu_waves_per_eu";

#[derive(Clone, Default)]
pub(super) struct Attributes {
    /// Each as C.
    pub texts: Vec<String>,
    pub required_group: Vec<Expr>,
    /// As the text of a pragma.
    pub unrolling: Option<String>,
}

impl Parser<'_, '_> {
    pub(super) fn attributes(&mut self, found: &mut Attributes) -> Read<()> {
        while self.eat("__attribute__") || self.eat("__attribute") {
            self.expect("(")?;
            self.expect("(")?;
            while !self.eat(")") {
                self.nested(|parser| parser.attribute(found))?;
                self.eat(",");
            }
            self.expect(")")?;
        }
        Ok(())
    }

    fn attribute(&mut self, found: &mut Attributes) -> Read<()> {
        let name = self.name().ok_or_else(|| self.unexpected("an attribute"))?.trim_matches('_');
        let operands = match name {
            "reqd_work_group_size" => {
                self.expect("(")?;
                found.required_group = self.arguments()?;
                return Ok(());
            }
            "vec_type_hint" if self.eat("(") => {
                let hint = shape(&self.type_name()?.ty);
                let (element, width) =
                    hint.ok_or_else(|| self.refuse("this hint names no number"))?;
                self.expect(")")?;
                let width = if width == 1 { String::new() } else { width.to_string() };
                vec![format!("{}{width}", element.c_name())]
            }
            _ if name == "opencl_unroll_hint" || is_among(KEPT, name) => {
                let operands = if self.eat("(") { self.arguments()? } else { Vec::new() };
                let lengths = operands.iter().map(|operand| Ok(self.length(operand)?.text));
                lengths.collect::<Read<_>>()?
            }
            _ => {
                if self.peek(0) == "(" {
                    self.skip();
                }
                return self.refuse_or(format!("the attribute `{name}` is not read"), ());
            }
        };
        match (name, operands.join(", ")) {
            ("opencl_unroll_hint", count) => found.unrolling = Some(unroll(&count)),
            (_, list) if list.is_empty() => found.texts.push(format!("__attribute__(({name}))")),
            (_, list) => found.texts.push(format!("__attribute__(({name}({list})))")),
        }
        Ok(())
    }

    /// The text of the pragma that comes next, if one does.
    pub(super) fn pragma(&mut self) -> Read<Option<String>> {
        if !self.eat(PRAGMA) {
            return Ok(None);
        }
        if self.peek(1) != PRAGMA_END && self.eat("unroll") {
            let count = self.expression()?;
            let count = self.length(&count)?.text;
            self.expect(PRAGMA_END)?;
            return Ok(Some(unroll(&count)));
        }
        let words = &self.tokens[self.next..];
        let count = words.iter().take_while(|word| !word.is(PRAGMA_END)).count();
        self.next += count + 1;
        Ok(Some(spelling(&words[..count])))
    }
}

fn unroll(count: &str) -> String {
    format!("unroll {count}").trim_end().into()
}
