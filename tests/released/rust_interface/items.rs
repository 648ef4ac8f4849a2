//! Each public item that has been released, with its signature and its traits.
//!
//! The compiler does the checking. A release adds lines here, and none is ever changed or removed.

use cltune::{
    Accept, Arg, Buffer, Choice, Config, Device, ElementType, Error, ErrorKind, Evidence, Kernel,
    Launch, Loader, Match, Plan, Problem, Profile, Role, Run, Scalar, Step, Value,
};
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::ffi::c_void;
use std::fmt::{Debug, Display};
use std::hash::Hash;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

type Result<T> = std::result::Result<T, Error>;
type Handle = *mut c_void;
type Query = fn(u32) -> Option<Vec<u8>>;

macro_rules! implement {
    ([$($type:ty),*]: $($bounds:tt)*) => {
        const _: () = {
            const fn check<T: $($bounds)*>() {}
            $(check::<$type>();)*
        };
    };
}

implement!([
    Accept, Arg, Buffer, Choice, Config, Device, ElementType, Error, ErrorKind, Evidence, Kernel,
    Launch, Loader, Match, Plan, Problem, Profile, Role, Run, Scalar, Step, Value
]: Debug + Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + 'static);
implement!([Choice, Error, Loader, Plan, Profile]: Clone);
implement!([Arg, Evidence, Launch, Step]: Clone + PartialEq);
implement!([Buffer, Device]: Clone + Eq);
implement!([Config, ElementType, Problem, Value]: Clone + Ord + Hash);
implement!([Role, Scalar]: Copy + Eq);
implement!([Accept, ElementType, ErrorKind, Match]: Copy + Eq + Hash);
implement!([Accept, Problem]: Default);
implement!([Config, ElementType, Match, Problem, Scalar, Value]: Display);
implement!([Config, Device, ElementType, ErrorKind, Evidence, Problem, Value]: Serialize + DeserializeOwned);
implement!([Error]: std::error::Error);
implement!([i8, i16, i32, i64, u8, u16, u32, u64, f32, f64]: Into<Scalar>);
implement!([i64, f64, bool, &str]: Into<Value>);

const _: fn() -> Result<PathBuf> = cltune::default_store;

const _: fn(&str) -> Result<Profile> = Profile::from_json;
const _: fn(&str) -> Result<Profile> = Profile::built_in;
const _: fn(&dyn AsRef<Path>) -> Result<Profile> = |path| Profile::from_file(path);
const _: fn(&dyn AsRef<Path>, &str) -> Result<Profile> = |at, name| Profile::from_store(at, name);
const _: fn(&Profile) -> &str = Profile::name;
const _: fn(&Profile, &Device, &Problem) -> Result<Choice> = Profile::lookup;
const _: fn(&Profile, &Device, &Problem, Accept) -> Result<Choice> = Profile::lookup_accepting;

const _: fn() -> Problem = Problem::new;
const _: fn(Problem, &str, u64) -> Problem = Problem::size;
const _: fn(Problem, &str, ElementType) -> Problem = Problem::element;
const _: fn(Problem, bool) -> Problem = Problem::cold_cache;

const _: fn(Query, Query) -> Result<Device> = Device::from_queries;
const _: unsafe fn(Handle) -> Result<Device> = Device::from_handle;
const _: [fn(&Device) -> &str; 3] = [Device::id, Device::name, Device::driver];

const _: fn(&Choice) -> &Config = Choice::config;
const _: fn(&Choice) -> &Plan = Choice::plan;
const _: fn(&Choice) -> Match = Choice::kind;
const _: fn(&Choice) -> Option<&Evidence> = Choice::evidence;
const _: fn(&Choice) -> String = Choice::reason;
const _: [fn(&Choice) -> bool; 4] =
    [Choice::same_device, Choice::same_driver, Choice::same_size, Choice::is_shipped];

const _: fn(&Evidence) -> Duration = Evidence::time;
const _: fn(&Evidence) -> Option<f64> = Evidence::speedup;
const _: fn(&Evidence) -> bool = Evidence::is_confident;

const _: for<'a> fn(&'a Config, &str) -> Option<&'a Value> = Config::get;
const _: fn(&Config) -> Option<(&str, &Value)> = |config| config.iter().next();

const _: fn(&Value) -> Option<i64> = Value::as_int;
const _: fn(&Value) -> Option<f64> = Value::as_float;
const _: fn(&Value) -> Option<&str> = Value::as_str;
const _: fn(i64, f64, bool, Arc<str>) -> [Value; 4] = |int, float, bool, text| {
    [Value::Int(int), Value::Float(float), Value::Bool(bool), Value::Str(text)]
};

const _: fn(&Plan) -> String = Plan::source;
const _: fn(&Plan) -> &str = Plan::options;
const _: fn(&Plan) -> &[Buffer] = Plan::buffers;
const _: fn(&Plan) -> &[Step] = Plan::steps;

const _: fn(&Buffer) -> &str = Buffer::name;
const _: fn(&Buffer) -> ElementType = Buffer::element;
const _: [fn(&Buffer) -> usize; 2] = [Buffer::elements, Buffer::bytes];
const _: fn(&Buffer) -> Role = Buffer::role;

const _: fn(Launch) -> Step = Step::Launch;
const _: fn(Step) -> Option<(usize, Scalar)> = |step| match step {
    Step::Fill { buffer, value, .. } => Some((buffer, value)),
    _ => None,
};

const _: fn(&Launch) -> &str = Launch::kernel;
const _: fn(&Launch) -> &[usize] = Launch::global;
const _: fn(&Launch) -> Option<&[usize]> = Launch::local;
const _: fn(&Launch) -> &[Arg] = Launch::args;

const _: [fn(usize) -> Arg; 2] = [Arg::Buffer, Arg::Local];
const _: fn(Arg) -> Option<(Arc<str>, Scalar)> = |arg| match arg {
    Arg::Scalar { name: Some(name), value, .. } => Some((name, value)),
    _ => None,
};

const _: fn(&Scalar) -> ElementType = Scalar::element;
const _: fn(&Scalar) -> &[u8] = Scalar::as_bytes;
const _: fn(ElementType) -> usize = ElementType::size;
const _: fn(&Error) -> ErrorKind = Error::kind;

const _: unsafe fn(&Profile, Handle, Handle) -> Result<Loader> = Loader::new;
const _: fn(Loader, Accept) -> Loader = Loader::accept;
const _: fn(Loader, PathBuf) -> Loader = Loader::cache_in;
const _: fn(Loader, &str) -> Loader = |loader, folder| loader.cache_in(folder);
const _: fn(&Loader, &Problem) -> Result<Kernel> = Loader::prepare;

const _: fn(&Kernel) -> &Choice = Kernel::choice;
const _: unsafe fn(&mut Kernel, &str, Handle) -> Result<()> = Kernel::set_buffer;
const _: fn(&mut Kernel, &str, Scalar) -> Result<()> = Kernel::set_scalar;
const _: fn(&mut Kernel, &str, f32) -> Result<()> = Kernel::set_scalar;
const _: fn(&mut Kernel, &str, &[u8]) -> Result<()> = Kernel::set_scalar_bytes;
const _: unsafe fn(&mut Kernel, Handle, &[Handle]) -> Result<Run> = Kernel::enqueue;

const _: fn(&Run) -> Handle = Run::event;
const _: fn(Run) -> Handle = Run::into_event;
const _: fn(&Run) -> Result<()> = Run::wait;
const _: fn(&Run) -> Result<Duration> = Run::elapsed;

/// A program may cast these to integers, or keep them as serde writes them.
#[test]
fn enums_keep_their_variants_numbers_and_names() {
    macro_rules! numbered {
        ($type:ident: $($variant:ident)*) => {{
            let numbers = [$($type::$variant as usize),*];
            assert_eq!(numbers, std::array::from_fn(|index| index), stringify!($type));
            [$($type::$variant),*]
        }};
    }
    numbered!(Role: In Out InOut Scratch);
    numbered!(Accept: Exact OtherDriver NearbySize SimilarDevice);
    assert_eq!(Accept::default(), Accept::NearbySize);

    let matches = numbered!(Match: Exact OtherDriver NearbySize SimilarDevice Baseline);
    let names = ["exact", "other_driver", "nearby_size", "similar_device", "baseline"];
    assert_eq!(matches.map(|kind| kind.to_string()), names);

    let kinds = numbered!(ErrorKind: Spec Profile Store Argument NotFound Build Device);
    let names = ["Spec", "Profile", "Store", "Argument", "NotFound", "Build", "Device"];
    assert_eq!(serde_json::json!(kinds), serde_json::json!(names));

    let elements = numbered!(ElementType: I8 I16 I32 I64 U8 U16 U32 U64 F16 F32 F64);
    let names = ["i8", "i16", "i32", "i64", "u8", "u16", "u32", "u64", "f16", "f32", "f64"];
    assert_eq!(elements.map(|element| element.to_string()), names);
    assert_eq!(serde_json::json!(elements), serde_json::json!(names));
}
