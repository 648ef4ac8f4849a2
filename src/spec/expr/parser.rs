//! Tokens into a tree, by precedence climbing. Names are resolved and constants folded on the way.

use super::Value;
use super::error::{ExprError, Fallible, error};
use super::eval::Evaluator;
use super::functions::Function;
use super::lexer::{Lexeme, Token, tokenize};
use super::limits::{Budget, MAX_FOLDING_STEPS, MAX_NESTING};
use super::operators::{Binary, Comparison, Unary, overflow};
use super::tree::{Comprehension, Kind, Node};
use crate::spec::number_type::NumberType;
use crate::text::suggest::nearest;
use std::ops::Range;

pub(super) fn parse(text: &str, names: &[String]) -> Fallible<Node> {
    let mut parser = Parser {
        text,
        lexemes: tokenize(text)?,
        position: 0,
        names,
        locals: Vec::new(),
        depth: 0,
        folding: Budget::new(MAX_FOLDING_STEPS),
    };
    let root = parser.tuple_or_expression(&Token::End)?;
    match parser.peek(0) {
        Token::End => Ok(root),
        _ => Err(parser.expected("an operator")),
    }
}

/// How tightly an operator binds, loosest first.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Precedence {
    Or,
    And,
    Not,
    Comparison,
    BitOr,
    BitXor,
    BitAnd,
    Shift,
    Sum,
    Product,
    Sign,
    Power,
}

impl Precedence {
    /// The precedence of `operator`, and the loosest that its right operand may have.
    fn of(operator: Binary) -> (Self, Self) {
        match operator {
            Binary::BitOr => (Self::BitOr, Self::BitXor),
            Binary::BitXor => (Self::BitXor, Self::BitAnd),
            Binary::BitAnd => (Self::BitAnd, Self::Shift),
            Binary::ShiftLeft | Binary::ShiftRight => (Self::Shift, Self::Sum),
            Binary::Add | Binary::Subtract => (Self::Sum, Self::Product),
            Binary::Multiply | Binary::Divide | Binary::FloorDivide | Binary::Modulo => {
                (Self::Product, Self::Sign)
            }
            Binary::Power => (Self::Power, Self::Sign),
        }
    }
}

struct Parser<'a> {
    text: &'a str,
    lexemes: Vec<Lexeme<'a>>,
    position: usize,
    names: &'a [String],
    /// The variables of the enclosing comprehensions, innermost last.
    locals: Vec<&'a str>,
    depth: usize,
    folding: Budget,
}

impl<'a> Parser<'a> {
    fn peek(&self, ahead: usize) -> &Token<'a> {
        self.lexemes.get(self.position + ahead).map_or(&Token::End, |lexeme| &lexeme.token)
    }

    /// The span of the next token. There always is one, since `End` is never consumed.
    fn span(&self) -> Range<usize> {
        self.lexemes[self.position].span.clone()
    }

    fn span_from(&self, start: usize) -> Range<usize> {
        start..self.lexemes[self.position - 1].span.end
    }

    fn eat(&mut self, symbol: &'static str) -> bool {
        let found = *self.peek(0) == Token::Symbol(symbol);
        self.position += usize::from(found);
        found
    }

    fn expect(&mut self, symbol: &'static str) -> Fallible<()> {
        if self.eat(symbol) { Ok(()) } else { Err(self.expected(&format!("`{symbol}`"))) }
    }

    fn expected(&self, wanted: &str) -> Box<ExprError> {
        let found = match self.peek(0) {
            Token::End => "the end of the expression".to_owned(),
            Token::Str(_) => "a string".to_owned(),
            _ => format!("`{}`", &self.text[self.span()]),
        };
        let failure = error(format!("expected {wanted}, found {found}")).at(&self.span());
        match self.peek(0) {
            Token::Symbol("=") => failure.with_hint("write `==` to compare"),
            Token::Name("is") => failure.with_hint("write `==` or `!=`"),
            Token::Symbol("for") => {
                failure.with_hint("a comprehension has one `for`, as in `[2**k for k in range(4)]`")
            }
            _ => failure,
        }
    }

    /// A node that ends with the last token read, folded if its operands are constants.
    fn node(&mut self, kind: Kind, start: usize) -> Node {
        let mut node = Node { kind, span: self.span_from(start) };
        let is_constant = |child: &&Node| matches!(child.kind, Kind::Constant(_));
        let folds = matches!(
            node.kind,
            Kind::Unary(..) | Kind::Binary(..) | Kind::List(_) | Kind::Call(..)
        );
        // A failure waits for evaluation, which may never reach it: `1 // 0 if False else 1`.
        if folds
            && node.children().iter().all(is_constant)
            && let Ok(value) = Evaluator::new(&[], &mut self.folding).eval(&node, None)
        {
            node.kind = Kind::Constant(value);
        }
        node
    }

    fn tuple_or_expression(&mut self, closer: &Token) -> Fallible<Node> {
        let start = self.span().start;
        let first = self.expression()?;
        if !self.eat(",") {
            return Ok(first);
        }
        let mut items = vec![first];
        items.extend(self.items(closer)?);
        Ok(self.node(Kind::List(items), start))
    }

    /// Expressions with commas between them, and perhaps one after the last.
    fn items(&mut self, closer: &Token) -> Fallible<Vec<Node>> {
        let mut items = Vec::new();
        while self.peek(0) != closer {
            items.push(self.expression()?);
            if !self.eat(",") {
                break;
            }
        }
        Ok(items)
    }

    fn expression(&mut self) -> Fallible<Node> {
        let start = self.span().start;
        let mut arms = Vec::new();
        let mut value = self.operation(Precedence::Or)?;
        while self.eat("if") {
            arms.push((self.operation(Precedence::Or)?, value));
            self.expect("else")?;
            value = self.operation(Precedence::Or)?;
        }
        if arms.is_empty() {
            return Ok(value);
        }
        Ok(self.node(Kind::Conditional(arms, Box::new(value)), start))
    }

    /// Operands and the operators that bind at least as tightly as `loosest`. Every recursion of
    /// the parser passes through here, so this is where depth is counted.
    fn operation(&mut self, loosest: Precedence) -> Fallible<Node> {
        if self.depth == MAX_NESTING {
            let message =
                format!("the expression nests deeper than the limit of {MAX_NESTING} levels");
            return Err(error(message).at(&self.span()));
        }
        self.depth += 1;
        let start = self.span().start;
        let mut node = self.unary(loosest)?;
        node = self.binary(node, loosest, start)?;
        if loosest <= Precedence::Comparison {
            node = self.comparisons(node, start)?;
        }
        if loosest <= Precedence::And {
            node = self.logical(node, "and", Precedence::Not, Kind::And, start)?;
        }
        if loosest <= Precedence::Or {
            node = self.logical(node, "or", Precedence::And, Kind::Or, start)?;
        }
        self.depth -= 1;
        Ok(node)
    }

    fn unary(&mut self, loosest: Precedence) -> Fallible<Node> {
        let start = self.span().start;
        let (operator, precedence) = match self.peek(0) {
            Token::Symbol("not") if loosest <= Precedence::Not => (Unary::Not, Precedence::Not),
            Token::Symbol("-") => (Unary::Minus, Precedence::Sign),
            Token::Symbol("+") => (Unary::Plus, Precedence::Sign),
            Token::Symbol("~") => (Unary::Invert, Precedence::Sign),
            _ => return self.indexed(),
        };
        self.position += 1;
        if operator == Unary::Minus
            && *self.peek(0) == Token::Int(i64::MIN.unsigned_abs())
            && *self.peek(1) != Token::Symbol("**")
        {
            self.position += 1;
            return Ok(self.node(Kind::Constant(Value::Int(i64::MIN)), start));
        }
        let operand = self.operation(precedence)?;
        Ok(self.node(Kind::Unary(operator, Box::new(operand)), start))
    }

    /// Each right operand takes all that binds more tightly, so what is left applies in order.
    fn binary(&mut self, first: Node, loosest: Precedence, start: usize) -> Fallible<Node> {
        let mut rest = Vec::new();
        while let Token::Symbol(symbol) = self.peek(0)
            && let Some(operator) = Binary::from_symbol(symbol)
            && let (own, right) = Precedence::of(operator)
            && own >= loosest
        {
            self.position += 1;
            rest.push((operator, self.operation(right)?));
        }
        if rest.is_empty() {
            return Ok(first);
        }
        Ok(self.node(Kind::Binary(Box::new(first), rest), start))
    }

    fn comparisons(&mut self, first: Node, start: usize) -> Fallible<Node> {
        let mut rest = Vec::new();
        while let Some(comparison) = self.comparison() {
            rest.push((comparison, self.operation(Precedence::BitOr)?));
        }
        if rest.is_empty() {
            return Ok(first);
        }
        Ok(self.node(Kind::Compare(Box::new(first), rest), start))
    }

    fn comparison(&mut self) -> Option<Comparison> {
        let (comparison, tokens) = match (self.peek(0), self.peek(1)) {
            (Token::Symbol("=="), _) => (Comparison::Equal, 1),
            (Token::Symbol("!="), _) => (Comparison::NotEqual, 1),
            (Token::Symbol("<"), _) => (Comparison::Less, 1),
            (Token::Symbol("<="), _) => (Comparison::LessOrEqual, 1),
            (Token::Symbol(">"), _) => (Comparison::Greater, 1),
            (Token::Symbol(">="), _) => (Comparison::GreaterOrEqual, 1),
            (Token::Symbol("in"), _) => (Comparison::In, 1),
            (Token::Symbol("not"), Token::Symbol("in")) => (Comparison::NotIn, 2),
            _ => return None,
        };
        self.position += tokens;
        Some(comparison)
    }

    fn logical(
        &mut self,
        first: Node,
        keyword: &'static str,
        right: Precedence,
        kind: fn(Vec<Node>) -> Kind,
        start: usize,
    ) -> Fallible<Node> {
        if *self.peek(0) != Token::Symbol(keyword) {
            return Ok(first);
        }
        let mut operands = vec![first];
        while self.eat(keyword) {
            operands.push(self.operation(right)?);
        }
        Ok(self.node(kind(operands), start))
    }

    fn indexed(&mut self) -> Fallible<Node> {
        let start = self.span().start;
        let target = match (self.peek(0), self.peek(1)) {
            (Token::Symbol("("), _) => self.parenthesized(),
            (Token::Symbol("["), _) => self.list(),
            (&Token::Name(name), Token::Symbol("(")) => self.call(name),
            _ => self.atom(),
        }?;
        let mut indices = Vec::new();
        while self.eat("[") {
            indices.push(self.expression()?);
            self.expect("]")?;
        }
        if indices.is_empty() {
            return Ok(target);
        }
        Ok(self.node(Kind::Index(Box::new(target), indices), start))
    }

    fn atom(&mut self) -> Fallible<Node> {
        let span = self.span();
        let kind = match self.peek(0) {
            Token::Int(n) => {
                Kind::Constant(Value::Int(i64::try_from(*n).map_err(|_| overflow().at(&span))?))
            }
            Token::Float(x) => Kind::Constant(Value::Float(*x)),
            Token::Str(text) => Kind::Constant(text.as_str().into()),
            Token::Symbol("True") => Kind::Constant(Value::Bool(true)),
            Token::Symbol("False") => Kind::Constant(Value::Bool(false)),
            Token::Name(name) => self.resolve(name).ok_or_else(|| self.unknown_name(name))?,
            _ => return Err(self.expected("a value")),
        };
        self.position += 1;
        Ok(Node { kind, span })
    }

    fn resolve(&self, name: &str) -> Option<Kind> {
        let local = self.locals.iter().rev().position(|local| *local == name);
        local
            .map(Kind::Local)
            .or_else(|| self.names.iter().position(|known| known == name).map(Kind::Slot))
    }

    fn unknown_name(&self, name: &str) -> Box<ExprError> {
        let known = self.names.iter().map(String::as_str).chain(self.locals.iter().copied());
        let mut failure = error(format!("unknown name `{name}`")).at(&self.span());
        failure.hint = match name {
            "true" => Some("write `True`".to_owned()),
            "false" => Some("write `False`".to_owned()),
            _ if Function::from_name(name).is_some() => {
                Some(format!("it is a function: write `{name}(...)`"))
            }
            _ => nearest(name, known).map(|near| format!("did you mean `{near}`?")),
        };
        failure
    }

    fn parenthesized(&mut self) -> Fallible<Node> {
        let start = self.span().start;
        self.position += 1;
        if self.eat(")") {
            return Ok(self.node(Kind::List(Vec::new()), start));
        }
        if let Some(ahead) = self.distance_to_for() {
            self.position += ahead;
            return Err(self.expected("`)`"));
        }
        let mut inner = self.tuple_or_expression(&Token::Symbol(")"))?;
        self.expect(")")?;
        inner.span = self.span_from(start);
        Ok(inner)
    }

    fn list(&mut self) -> Fallible<Node> {
        let start = self.span().start;
        self.position += 1;
        let kind = match self.distance_to_for() {
            Some(ahead) => self.comprehension(ahead, false)?,
            None => Kind::List(self.items(&Token::Symbol("]"))?),
        };
        self.expect("]")?;
        Ok(self.node(kind, start))
    }

    /// How far ahead the `for` is, if a comprehension starts here. Its variable is used before it
    /// is declared, so it has to be found first.
    fn distance_to_for(&self) -> Option<usize> {
        let mut open = 0_usize;
        for (ahead, lexeme) in self.lexemes[self.position..].iter().enumerate() {
            match lexeme.token {
                Token::Symbol("(" | "[") => open += 1,
                Token::Symbol(")" | "]") => open = open.checked_sub(1)?,
                Token::Symbol(",") if open == 0 => return None,
                Token::Symbol("for") if open == 0 => return Some(ahead),
                _ => {}
            }
            // Parsing is sure to refuse this, and sooner than a scan to the end would.
            if open > MAX_NESTING {
                return None;
            }
        }
        None
    }

    /// The variable after the `for` that is `ahead` tokens away. It must be the only one.
    fn loop_variable(&mut self, ahead: usize) -> Fallible<&'a str> {
        match (self.peek(ahead + 1), self.peek(ahead + 2)) {
            (&Token::Name(variable), Token::Symbol("in")) => Ok(variable),
            _ => {
                self.position += ahead;
                Err(error("`for` must be followed by one name and `in`").at(&self.span()))
            }
        }
    }

    fn comprehension(&mut self, ahead: usize, is_generator: bool) -> Fallible<Kind> {
        let first_token = self.position;
        let variable = self.loop_variable(ahead)?;
        self.locals.push(variable);
        let element = self.expression()?;
        self.locals.pop();
        self.expect("for")?;
        self.position += 1;
        self.expect("in")?;
        let source_token = self.position;
        let source = self.operation(Precedence::Or)?;
        let source_tokens = self.position - source_token;
        self.locals.push(variable);
        let mut conditions = Vec::new();
        while self.eat("if") {
            conditions.push(self.operation(Precedence::Or)?);
        }
        self.locals.pop();
        let cost = self.position - first_token - source_tokens;
        Ok(Kind::Comprehension(Box::new(Comprehension {
            element,
            source,
            conditions,
            is_generator,
            cost,
        })))
    }

    fn call(&mut self, name: &str) -> Fallible<Node> {
        let start = self.span().start;
        let function =
            Function::from_name(name).ok_or_else(|| unknown_function(name).at(&self.span()))?;
        self.position += 2;
        let arguments = match self.distance_to_for() {
            Some(ahead) => vec![self.generator(function, ahead)?],
            None => self.arguments(function)?,
        };
        self.expect(")")?;
        function.check_count(arguments.len()).map_err(|e| e.at(&self.span_from(start)))?;
        Ok(self.node(Kind::Call(function, arguments), start))
    }

    fn generator(&mut self, function: Function, ahead: usize) -> Fallible<Node> {
        let start = self.span().start;
        let kind = self.comprehension(ahead, true)?;
        if !function.takes_generator() {
            let failure = error(format!("`{}` does not take a generator", function.name()));
            return Err(failure.at(&self.span_from(start)).with_hint("put it in square brackets"));
        }
        Ok(self.node(kind, start))
    }

    fn arguments(&mut self, function: Function) -> Fallible<Vec<Node>> {
        let mut arguments = Vec::new();
        while *self.peek(0) != Token::Symbol(")") {
            let argument = match (function, self.peek(0), self.peek(1)) {
                (Function::Sizeof, &Token::Name(name), Token::Symbol(")" | ","))
                    if self.resolve(name).is_none() =>
                {
                    self.type_name(name)
                }
                (Function::CeilLog, Token::Name("base"), Token::Symbol("="))
                    if arguments.len() == 1 =>
                {
                    self.position += 2;
                    self.expression()
                }
                (_, Token::Name(name), Token::Symbol("=")) if self.resolve(name).is_none() => {
                    Err(self.keyword_argument(name))
                }
                _ => self.expression(),
            };
            arguments.push(argument?);
            if !self.eat(",") {
                break;
            }
        }
        Ok(arguments)
    }

    fn keyword_argument(&self, name: &str) -> Box<ExprError> {
        error(format!("unknown keyword argument `{name}`"))
            .at(&self.span())
            .with_hint("pass arguments by position, and write `==` to compare")
    }

    fn type_name(&mut self, name: &str) -> Fallible<Node> {
        if NumberType::parse(name).is_none() {
            let mut failure = self.unknown_name(name);
            failure
                .hint
                .get_or_insert_with(|| "`sizeof` takes an element type, such as `f32`".to_owned());
            return Err(failure);
        }
        let span = self.span();
        self.position += 1;
        Ok(Node { kind: Kind::Constant(name.into()), span })
    }
}

fn unknown_function(name: &str) -> Box<ExprError> {
    let known = Function::ALL.map(Function::name);
    let hint = match nearest(name, known) {
        Some(near) => format!("did you mean `{near}`?"),
        None => format!("the functions are {}", known.join(", ")),
    };
    error(format!("unknown function `{name}`")).with_hint(hint)
}
