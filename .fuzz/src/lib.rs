//! What each fuzz target does with its input, and what must hold besides "no panic, no hang".

// The targets reach only part of these modules.
#![allow(dead_code, unused_imports)]

#[path = "../../src/compiler"]
mod compiler {
    pub mod draft;
    pub mod front;
}
#[path = "../../src/error.rs"]
mod error;
#[path = "../../src/spec/mod.rs"]
mod spec;
#[path = "../../src/text/mod.rs"]
mod text;

use compiler::draft::Source;
use compiler::front::{self, Environment};
use spec::Spec;
use spec::device::Device;
use spec::expr::{Expr, ExprError, Value};
use spec::problem::{Problem, parse_count};
use spec::scope::Scope;
use spec::source::{Files, Words, flatten};
use std::io;
use std::path::Path;
use std::sync::Arc;
use text::file::decode;

/// An error points into the text, and a value reads back from the way that it is shown.
pub fn expression(text: &str) {
    let names = ["n", "LOCAL", "WIDTH", "REAL", "x", "list", "device.type"].map(String::from);
    let list = Value::List([1.into(), 2.5.into(), "é".into()].into());
    let slots =
        [i64::MAX.into(), 64.into(), 0.into(), "f32".into(), (-0.5).into(), list, "gpu".into()];
    let eval = |text: &str| -> Result<Value, ExprError> { Expr::parse(text, &names)?.eval(&slots) };
    match eval(text) {
        Err(error) => assert!(text.get(error.span.clone()).is_some(), "{error:?}"),
        Ok(value) => {
            // A lone string is shown without its quotes.
            let list = Value::List([value].into());
            match eval(&list.to_string()) {
                Err(error) if error.message.contains("limit") => {}
                read_back => assert_eq!(read_back, Ok(list)),
            }
        }
    }
}

/// A spec that is accepted keeps its hash as a bundle, and gives plans that a driver can take.
pub fn spec(text: &str) {
    let Ok(spec) = Spec::from_files("fuzz.toml", text, &KernelNames).map(Arc::new) else { return };
    assert_eq!(Spec::from_bundle(&spec.bundle).unwrap().hash, spec.hash);
    spec.warnings.iter().for_each(|warning| drop(spec.show(warning)));

    let (problem, device) = (Problem::new(), Device::simulated("fuzz", "1"));
    let mut scope = Scope::new(&spec, &problem, Some(&device)).unwrap();
    let baseline = scope.baseline().and_then(|config| scope.plan(&config));
    scope.broken_constraint();
    for plan in [baseline, scope.reference_plan()] {
        let Ok(plan) = plan.map_err(|fault| spec.show(&fault)) else { continue };
        let _ = plan.check_limits(&device);
        assert!(plan.prelude().lines().all(|line| line.starts_with('#')));
        assert!(plan.buffers().iter().all(|buffer| buffer.bytes() > 0));
        for launch in plan.launches() {
            let mut extents = launch.global().iter().zip(launch.local().unwrap_or(&[1; 3]));
            assert!(extents.all(|(global, local)| *global > 0 && global % local == 0));
        }
    }
}

/// The input is a source file and up to three headers, with a form feed between each two.
pub fn source(bytes: &[u8]) {
    if let Ok(text) = decode(bytes) {
        assert!(!text.contains(['\r', '\0']));
    }
    let files = Parts(bytes.splitn(4, |&byte| byte == b'\x0C').collect());
    match flatten(&files, &["k.cl".into()], &["inc".into()]) {
        Ok(flat) => drop(Words::of(&flat).may_name("TILE_2")),
        Err(error) => assert!(error.at.is_none_or(|place| place.text.get(place.span).is_some())),
    }
}

/// What is read faithfully is also read leniently, to the same tree. Every kernel is then drafted.
pub fn kernel(text: &str) {
    let environment = Environment { symbols: [("N".into(), 4)].into(), ..Environment::default() };
    if let Ok((exact, _)) = front::read(text, &environment) {
        let (guessed, _) = front::read_leniently(text, &environment, |_| false).unwrap();
        let is_whole = exact.functions.iter().all(|function| function.body.is_ok())
            && (exact.variables.len(), exact.records.len(), exact.functions.len())
                == (guessed.variables.len(), guessed.records.len(), guessed.functions.len());
        for (exact, guessed) in exact.functions.iter().zip(&guessed.functions) {
            assert!(!is_whole || exact.body == guessed.body);
        }
    }
    if let Ok(source) = Source::read(&Parts(vec![text.as_bytes()]), "k.cl") {
        source.kernels().into_iter().for_each(|kernel| drop(source.draft(kernel)));
    }
}

/// A size that is accepted fits an expression's integers, and is what a float would make of it.
pub fn size(text: &str) {
    let Ok(count) = parse_count(text) else { return };
    assert!(i64::try_from(count).is_ok());
    assert_eq!(parse_count(&count.to_string()), Ok(count));
    if let Ok(number) = text.parse::<f64>() {
        assert_eq!(count as f64, number);
    }
}

/// Gives every path a source that names the seed specs' kernels, and is quick to flatten.
struct KernelNames;

impl Files for KernelNames {
    fn read(&self, _: &Path) -> io::Result<String> {
        Ok("#define PASTE(a, b) a ## b
            a b c d e f g h i j k l m n o p q r s t u v w x y z _ REAL LOCAL WIDTH"
            .into())
    }
}

struct Parts<'a>(Vec<&'a [u8]>);

impl Files for Parts<'_> {
    fn read(&self, path: &Path) -> io::Result<String> {
        let names = ["k.cl", "map.h", "vector.h", "inc/a.h"];
        let found = names.iter().zip(&self.0).find(|(name, _)| Path::new(name) == path);
        decode(found.ok_or(io::ErrorKind::NotFound)?.1).map_err(io::Error::other)
    }
}
