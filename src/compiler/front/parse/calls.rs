//! Which function a call means.

use super::scope::Meaning;
use super::typing::sized;
use super::{Parser, Read};
use crate::compiler::front::built_in::functions::{self, Fault};
use crate::compiler::front::tree::{Expr, ExprKind};
use crate::compiler::front::types::Type;

impl Parser<'_, '_> {
    /// Reads a call from after its opening bracket.
    pub(super) fn call(&mut self, name: &str) -> Read<Expr> {
        let operands = self.arguments()?;
        let (kind, ty) = self.callee(name, &operands)?;
        self.node(kind, operands, ty)
    }

    fn callee(&mut self, name: &str, operands: &[Expr]) -> Read<(ExprKind, Type)> {
        let types: Vec<Type> = operands.iter().map(|operand| self.decayed(operand)).collect();
        let is_own = matches!(self.scopes.find(name, self.next), Some(Meaning::Function(_)));
        if !is_own && matches!(functions::result(name, &types), Err(Fault::UnknownName)) {
            self.context.findings.unknown_functions.insert(name.into());
        }
        let found = match self.scopes.find(name, self.next) {
            Some(Meaning::Function(places)) => self.own_function(name, places, &types),
            Some(Meaning::Unread(obstacle)) if !self.context.is_lenient() => {
                return Err(obstacle.clone());
            }
            Some(_) => Err(format!("`{name}` is no function")),
            None => self.built_in(name, types).map(|ty| (ExprKind::BuiltIn(name.into()), ty)),
        };
        found.or_else(|reason| self.refuse_or(reason, (ExprKind::BuiltIn(name.into()), Type::INT)))
    }

    /// Where a name has several meanings, only operands of the very types of a definition choose it.
    fn own_function(
        &self,
        name: &str,
        places: &[usize],
        types: &[Type],
    ) -> Result<(ExprKind, Type), String> {
        let parameters = |place: usize| &self.unit.functions[place].parameters;
        let takes = |place: &usize| parameters(*place).len() == types.len();
        let fits = |place: &usize| {
            let wanted = parameters(*place).iter().map(|&id| &self.unit.variable(id).ty.ty);
            wanted.eq(types)
        };
        let is_alone =
            places.len() == 1 && matches!(functions::result(name, types), Err(Fault::UnknownName));
        let may_convert = is_alone || self.context.is_lenient();
        let mut places = places.iter().copied();
        match places.clone().find(fits).or_else(|| places.find(takes).filter(|_| may_convert)) {
            Some(place) => Ok((ExprKind::Call(place), self.unit.functions[place].returns.clone())),
            None => Err(format!("no definition of `{name}` takes exactly these operands")),
        }
    }

    fn built_in(&mut self, name: &str, mut types: Vec<Type>) -> Result<Type, String> {
        let is_size = |ty: &Type| matches!(ty, Type::Size { .. });
        if matches!(name, "min" | "max" | "clamp")
            && let [first, rest @ ..] = &types[..]
            && is_size(first)
            && rest.iter().all(|other| other == first)
        {
            return Ok(first.clone());
        }
        // The width of `size_t` becomes a premise only if the result depends on it.
        let [narrow, wide] = [4, 8].map(|bytes| {
            let types: Vec<Type> = types.iter().map(|ty| sized(ty, bytes)).collect();
            functions::result(name, &types).ok()
        });
        if narrow != wide {
            let bytes = self.size_bytes()?;
            types = types.iter().map(|ty| sized(ty, bytes)).collect();
        } else if let Some(ty) = wide {
            return Ok(ty);
        }
        functions::result(name, &types).map_err(|fault| match fault {
            Fault::UnknownName => format!("`{name}` is not a function that is known"),
            Fault::Operands => format!("it is not certain which `{name}` these operands choose"),
        })
    }
}
