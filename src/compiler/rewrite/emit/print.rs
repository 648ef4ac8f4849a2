//! Types, expressions and statements as C.

use super::text::Text;
use crate::compiler::front::tree::{BINARY, Expr, ExprKind, VariableId};
use crate::compiler::front::types::{AddressSpace, Qualified, Record, Type};
use crate::compiler::rewrite::kernel::{Kernel, Loop, Stmt};

/// Gives the text of the expressions that are not printed as they stand.
pub type Instead<'a> = &'a dyn Fn(&Expr) -> Option<String>;

const CONDITIONAL: usize = 0;
const UNARY: usize = BINARY.len() + 1;
const POSTFIX: usize = UNARY + 1;

#[derive(Clone, Copy)]
pub struct Printer<'a> {
    pub kernel: &'a Kernel,
    pub records: &'a [Record],
}

impl Printer<'_> {
    pub fn name(&self, id: VariableId) -> &str {
        &self.kernel.variable(id).name
    }

    pub fn type_name(&self, ty: &Type) -> String {
        self.declarator(&ty.clone().into(), "")
    }

    /// Declares `name`, which may end in the bounds of an array.
    pub fn declarator(&self, of: &Qualified, name: &str) -> String {
        let flags =
            [(of.is_const, "const "), (of.is_volatile, "volatile "), (of.is_restrict, "restrict ")];
        let flags = flags.iter().filter(|(is_set, _)| *is_set).map(|(_, word)| *word);
        let qualifiers: String = [space_name(of.space)].into_iter().chain(flags).collect();
        let base = match &of.ty {
            Type::Pointer(pointee) => {
                let inner = format!("*{qualifiers}{name}");
                let is_array = matches!(pointee.ty, Type::Array(..));
                return self
                    .declarator(pointee, &if is_array { format!("({inner})") } else { inner });
            }
            Type::Array(element, length) => {
                let element = Qualified { ty: (**element).clone(), ..of.clone() };
                return self.declarator(&element, &format!("{name}[{}]", length.text));
            }
            Type::Void => "void".into(),
            Type::Bool => "bool".into(),
            Type::Scalar(element) => element.c_name().into(),
            Type::Size { is_signed } => if *is_signed { "ptrdiff_t" } else { "size_t" }.into(),
            Type::Vector(element, width) => format!("{}{width}", element.c_name()),
            Type::Record(place) => record_name(&self.records[*place]),
            Type::Opaque(name) => name.clone(),
        };
        format!("{qualifiers}{base} {name}").trim_end().into()
    }

    pub fn declaration(&self, id: VariableId) -> String {
        let variable = self.kernel.variable(id);
        with_attributes(self.declarator(&variable.ty, &variable.name), &variable.attributes)
    }

    /// For a variable that gets its value later, with the bounds that its lanes add.
    pub fn open_declaration(&self, id: VariableId, bounds: &str) -> String {
        let variable = self.kernel.variable(id);
        let ty = Qualified { is_const: false, ..variable.ty.clone() };
        with_attributes(
            self.declarator(&ty, &format!("{}{bounds}", variable.name)),
            &variable.attributes,
        )
    }

    pub fn expr(&self, expr: &Expr, instead: Instead<'_>) -> String {
        self.operand(expr, CONDITIONAL, instead)
    }

    /// In brackets, unless it binds as tightly as `&&` or more.
    pub fn factor(&self, expr: &Expr, instead: Instead<'_>) -> String {
        self.operand(expr, 2, instead)
    }

    /// In brackets, unless it can follow a cast.
    pub fn tight(&self, expr: &Expr, instead: Instead<'_>) -> String {
        self.operand(expr, UNARY, instead)
    }

    /// A value for a variable of this type, without the cast that only widens an ID on its way there.
    fn value_for(&self, ty: &Type, value: &Expr, instead: Instead<'_>) -> String {
        let is_id = |id| {
            self.kernel
                .axes
                .iter()
                .any(|it| [it.id, it.local_id, it.group_id, it.items].contains(&id))
        };
        match &value.parts[..] {
            [id] if value.kind == ExprKind::Cast
                && value.ty == Type::SIZE
                && ty.is_integer()
                && id.variable().is_some_and(is_id) =>
            {
                self.expr(id, instead)
            }
            _ => self.expr(value, instead),
        }
    }

    fn operand(&self, expr: &Expr, least: usize, instead: Instead<'_>) -> String {
        let (text, binds) =
            instead(expr).map_or_else(|| self.bare(expr, instead), |text| (text, POSTFIX));
        if binds < least { format!("({text})") } else { text }
    }

    /// With how tightly it binds.
    fn bare(&self, expr: &Expr, instead: Instead<'_>) -> (String, usize) {
        let part = |place: usize, least| self.operand(&expr.parts[place], least, instead);
        let all = || {
            expr.parts.iter().map(|part| self.expr(part, instead)).collect::<Vec<_>>().join(", ")
        };
        let word = |text: String| {
            let binds = if text.starts_with(['-', '~']) { UNARY } else { POSTFIX };
            (text, binds)
        };
        match &expr.kind {
            ExprKind::Integer(text, value) if text.contains('\'') => word(value.to_string()),
            ExprKind::Integer(text, _) | ExprKind::Literal(text) | ExprKind::Symbol(text) => {
                word(text.clone())
            }
            ExprKind::Variable(id) => word(self.name(*id).into()),
            ExprKind::Unary(operator) => (format!("{operator}{}", part(0, POSTFIX)), UNARY),
            ExprKind::Binary(operator) => {
                let binds =
                    1 + BINARY.iter().position(|level| level.contains(operator)).unwrap_or(0);
                // Compilers warn of what readers get wrong.
                let least = match *operator {
                    "&" | "|" | "^" | "<<" | ">>" => UNARY,
                    "||" if expr.parts.iter().any(|it| it.kind == ExprKind::Binary("&&")) => 3,
                    _ => binds,
                };
                (format!("{} {operator} {}", part(0, least), part(1, least.max(binds + 1))), binds)
            }
            ExprKind::Conditional => {
                (format!("{} ? {} : {}", part(0, 1), part(1, 1), part(2, 1)), CONDITIONAL)
            }
            ExprKind::AddressOf => (format!("&{}", part(0, UNARY)), UNARY),
            ExprKind::Deref => (format!("*{}", part(0, UNARY)), UNARY),
            ExprKind::Index => (format!("{}[{}]", part(0, POSTFIX), part(1, CONDITIONAL)), POSTFIX),
            ExprKind::Member(name) => (format!("{}.{name}", part(0, POSTFIX)), POSTFIX),
            ExprKind::Cast => (format!("({}){}", self.type_name(&expr.ty), part(0, UNARY)), UNARY),
            ExprKind::Vector => (format!("({})({})", self.type_name(&expr.ty), all()), UNARY),
            ExprKind::List => (format!("{{{}}}", all()), POSTFIX),
            ExprKind::BuiltIn(name) => (format!("{name}({})", all()), POSTFIX),
            ExprKind::SizeOf(ty) => (format!("sizeof({})", self.type_name(ty)), POSTFIX),
            ExprKind::Assign(_) | ExprKind::Increment { .. } | ExprKind::Call(_) => {
                unreachable!("the simple form has no such expression")
            }
        }
    }

    /// Without its `;`.
    pub fn assignment(&self, target: &Expr, value: &Expr, instead: Instead<'_>) -> String {
        let left = self.expr(target, instead);
        match (&value.kind, &value.parts[..]) {
            (ExprKind::Binary(operator), [same, other])
                if same == target
                    && "+ - * / % & | ^ << >>".split(' ').any(|it| it == *operator)
                    && self.expr(same, instead) == left =>
            {
                match (*operator, other.literal()) {
                    ("+" | "-", Some(1))
                        if target.variable().is_some() && other.ty == target.ty =>
                    {
                        format!("{left}{operator}{operator}")
                    }
                    _ => format!("{left} {operator}= {}", self.expr(other, instead)),
                }
            }
            _ => format!("{left} = {}", self.value_for(&target.ty, value, instead)),
        }
    }

    /// A declaration, an assignment or an effect, without its `;`.
    pub fn simple(&self, stmt: &Stmt, instead: Instead<'_>) -> Option<String> {
        Some(match stmt {
            Stmt::Declare(id, None) => self.declaration(*id),
            Stmt::Declare(id, Some(value)) => {
                format!(
                    "{} = {}",
                    self.declaration(*id),
                    self.value_for(self.kernel.type_of(*id), value, instead)
                )
            }
            Stmt::Assign(target, value) => self.assignment(target, value, instead),
            Stmt::Effect(call) => self.expr(call, instead),
            _ => return None,
        })
    }

    /// For one work-item.
    pub fn list(&self, list: &[Stmt], instead: Instead<'_>, out: &mut Text) {
        for stmt in list {
            match stmt {
                Stmt::If(condition, then, otherwise) => {
                    self.branch(&self.expr(condition, instead), then, otherwise, instead, out);
                }
                Stmt::Loop(it) => {
                    let start = it.start.first().and_then(|start| self.simple(start, instead));
                    self.repetition(it, &start.unwrap_or_default(), instead, out);
                }
                _ => match self.simple(stmt, instead) {
                    Some(line) => out.line(line + ";"),
                    None => unreachable!("one work-item has no barriers, guards or shared loops"),
                },
            }
        }
    }

    pub fn branch(
        &self,
        condition: &str,
        then: &[Stmt],
        otherwise: &[Stmt],
        instead: Instead<'_>,
        out: &mut Text,
    ) {
        out.open(format!("if ({condition})"));
        self.list(then, instead, out);
        if !otherwise.is_empty() {
            out.reopen("else");
            self.list(otherwise, instead, out);
        }
        out.close();
    }

    pub fn repetition(&self, it: &Loop, start: &str, instead: Instead<'_>, out: &mut Text) {
        let (body, step) = split_step(it);
        let step = step.and_then(|step| self.simple(step, instead)).unwrap_or_default();
        it.hint.iter().for_each(|hint| out.line(format!("#pragma {hint}")));
        out.open(format!("for ({start}; {}; {step})", self.expr(&it.condition, instead)));
        self.list(body, instead, out);
        out.close();
    }
}

/// The body of a loop, and its last statement if that can stand in the head of a `for`.
pub fn split_step(it: &Loop) -> (&[Stmt], Option<&Stmt>) {
    match it.body.split_last() {
        Some((last @ Stmt::Assign(target, value), body))
            if it.condition.variables().any(|id| Some(id) == target.variable())
                && value
                    .variables()
                    .all(|id| !crate::compiler::rewrite::kernel::declared(body).contains(&id)) =>
        {
            (body, Some(last))
        }
        _ => (&it.body, None),
    }
}

pub fn as_written(_: &Expr) -> Option<String> {
    None
}

pub fn space_name(space: Option<AddressSpace>) -> &'static str {
    match space {
        Some(AddressSpace::Global) => "global ",
        Some(AddressSpace::Constant) => "constant ",
        Some(AddressSpace::Local) => "local ",
        Some(AddressSpace::Private) => "private ",
        Some(AddressSpace::Generic) => "generic ",
        None => "",
    }
}

pub fn record_name(record: &Record) -> String {
    format!("{} {}", if record.is_union { "union" } else { "struct" }, record.name)
}

pub fn with_attributes(declaration: String, attributes: &[String]) -> String {
    attributes.iter().fold(declaration, |text, attribute| format!("{text} {attribute}"))
}
