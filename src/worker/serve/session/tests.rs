//! Data sets and tolerances, with real kernels on the first CPU device.

use super::*;
use crate::opencl::discovery;
use crate::spec::expr::Value;
use crate::trial::bench::Pattern;
use crate::worker::protocol::Timeouts;
use std::path::Path;
use std::sync::Mutex;
use std::time::Duration;

const PATTERNS: [Pattern; 5] =
    [Pattern::Uniform, Pattern::Sparse, Pattern::SmallIntegers, Pattern::Low, Pattern::High];

struct Fixture {
    session: Session,
    _folder: Option<tempfile::TempDir>,
}

impl Fixture {
    fn open(path: &Path) -> Fixture {
        // PoCL lists no device to a thread that asks while another starts it up.
        static STARTING: Mutex<()> = Mutex::new(());
        let _alone = STARTING.lock();
        let cpu = discovery::all().unwrap().into_iter().find(|(_, device)| device.is_cpu());
        let (handle, device) = cpu.expect("the tests need PoCL");
        let watchdog = Watchdog::start(tempfile::tempfile().unwrap());
        // A deadline that passed would end the whole process.
        watchdog.set_timeouts(Timeouts { launch: Duration::MAX, build: Duration::MAX });
        let (spec, harness) = (Spec::from_path(path).unwrap(), Harness::open(handle, device));
        let session = Session::new(spec, harness.unwrap(), watchdog, Some(Clock::Device), None);
        Fixture { session, _folder: None }
    }

    fn fault(name: &str) -> Fixture {
        let root = Path::new(env!("CARGO_MANIFEST_DIR"));
        Fixture::open(&root.join(format!("tests/data/faults/{name}.toml")))
    }

    /// A kernel of one work-item, with the output `y`, the inputs `a` and `b`, and the way `v`.
    fn of(body: &str, [output, input]: [&str; 2]) -> Fixture {
        let folder = tempfile::tempdir().unwrap();
        let c_type = if input.contains("i32") { "int" } else { "float" };
        let source = format!(
            "#pragma OPENCL FP_CONTRACT OFF
            kernel void k(global float *y, global const {c_type} *a, global const {c_type} *b, float s, uint v) {{ {body} }}"
        );
        let input =
            if input.contains("type") { input.into() } else { format!("type = 'f32', {input}") };
        let spec = format!(
            "name = 'k'\nsource = 'k.cl'\nparameters.V = [0]
            args.y = {{ type = 'f32', role = 'out', {output} }}
            args.a = {{ role = 'in', {input} }}
            args.b = {{ role = 'in', {input} }}
            args.s = {{ type = 'f32', value = 1 }}
            launch = [{{ kernel = 'k', global = 1, args = ['y', 'a', 'b', 's', {{ u32 = 'V' }}] }}]"
        );
        std::fs::write(folder.path().join("k.cl"), source).unwrap();
        std::fs::write(folder.path().join("k.toml"), spec).unwrap();
        let session = Fixture::open(&folder.path().join("k.toml")).session;
        Fixture { session, _folder: Some(folder) }
    }

    #[track_caller]
    fn load(&mut self, set: &DataSet) -> &mut Fixture {
        assert!(self.session.load(Problem::new(), set).unwrap().is_loaded(), "{set:?}");
        self
    }

    /// What is wrong with the config whose one parameter has this value.
    #[track_caller]
    fn fault_of(&mut self, value: i64) -> Option<String> {
        let name = self.session.spec.parameters[0].name.clone();
        match self.session.verify(&Config::new([(name, Value::Int(value))])) {
            Ok(_) => None,
            Err(RequestError::Failed { failure, .. }) if failure.kind == FailureKind::Wrong => {
                Some(failure.detail)
            }
            Err(other) => panic!("{other:?}"),
        }
    }

    #[track_caller]
    fn assert_always_right(&mut self, value: i64, seeds: u32) {
        for set in (0..seeds).flat_map(|seed| PATTERNS.map(|pattern| set(pattern, seed))) {
            assert_eq!(self.load(&set).fault_of(value), None, "{set:?}");
        }
    }
}

fn set(pattern: Pattern, seed: u32) -> DataSet {
    DataSet { seed, pattern, ..DataSet::default() }
}

fn with_scalar(name: &str, value: f64) -> DataSet {
    DataSet { scalars: vec![(name.into(), Value::Float(value))], ..DataSet::default() }
}

#[test]
fn a_dropped_tail_shows_on_every_pattern() {
    let mut sum = Fixture::fault("dropped_tail");
    assert_eq!(sum.load(&DataSet::default()).fault_of(16), None);
    for set in (0..5).map(|seed| set(Pattern::Sparse, seed)).chain([set(Pattern::SmallIntegers, 0)])
    {
        sum.session.known_rounding.clear();
        assert!(sum.load(&set).fault_of(16).is_some(), "{set:?}");
        assert_eq!(sum.fault_of(1), None, "{set:?}");
    }
}

#[test]
fn any_one_term_of_a_long_sum_counts() {
    // `v - 1` is the term that is lost.
    let body = "float total = 0;
        for (uint block = 0; block < 500; block++) {
            float part = 0;
            for (uint i = block * 1000; i < block * 1000 + 1000; i++) part += i + 1 == v ? 0 : a[i] * b[i];
            total += part;
        }
        y[0] = total;";
    for range in ["[0, 1]", "[-1, 1]", "[0, 100]"] {
        let input = format!("len = 500000, init.uniform = {range}");
        let mut dot = Fixture::of(body, ["len = 1", &input]);
        dot.load(&set(Pattern::SmallIntegers, 1));
        for lost in [0, 123_999, 499_999] {
            assert!(dot.fault_of(lost + 1).is_some(), "{lost} in {range}");
        }
        assert_eq!(dot.fault_of(0), None);
    }
}

#[test]
fn a_sum_that_is_reordered_and_inexact_passes_on_all_data() {
    for (term, other, range) in [
        ("a[i] * b[i]", "a[i] * b[i]", "[-1, 1]"),
        ("a[i]", "a[i] / 3 * s * 3.0000002f", "[-1, 1]"),
        ("a[i]", "a[i] / 3 * s * 3.0000002f", "[0, 1]"),
        ("exp(a[i] - 0.7f)", "native_exp(a[i] - 0.7f)", "[0, 1]"),
    ] {
        let body = format!(
            "float total = 0, lanes[64] = {{0}};
            for (uint i = 0; i < 20000; i++) if (v) lanes[i % 64] += {other}; else total += {term};
            for (uint lane = 0; lane < 64; lane++) total += lanes[lane];
            y[0] = total;"
        );
        let input = format!("len = 20000, init.uniform = {range}");
        Fixture::of(&body, ["len = 1", &input]).assert_always_right(1, 40);
    }
}

#[test]
fn no_pattern_leaves_the_specs_range() {
    for (kind, low, high) in [
        ("f32", 0.0, 1.0),
        ("f32", -3.0, -2.0),
        ("f32", -1.0, 0.0),
        ("f32", 0.3, 0.4),
        ("f32", -50.0, 2.5),
        ("i32", 7.0, 9.0),
        ("i32", -9.0, -4.0),
        ("i32", -1.0, 1.0),
    ] {
        let body = format!(
            "y[0] = 1; for (uint i = 0; i < 5000; i++) y[0] += v && !(a[i] >= {low:?}f && a[i] < {high:?}f);"
        );
        let input = format!("type = '{kind}', len = 5000, init.uniform = [{low}, {high}]");
        Fixture::of(&body, ["len = 1", &input]).assert_always_right(1, 5);
    }
}

#[test]
fn scalars_are_replaced_for_one_data_set_in_runners_old_and_new() {
    let mut axpby = Fixture::fault("ignored_scalar");
    assert_eq!(axpby.load(&DataSet::default()).fault_of(1), None);
    assert!(axpby.load(&with_scalar("beta", 1.0)).fault_of(1).is_some());
    assert_eq!(axpby.fault_of(0), None);
    axpby.load(&DataSet::default());
    assert_eq!([axpby.fault_of(0), axpby.fault_of(1)], [None, None]);
}

#[test]
fn for_other_scalars_a_reference_that_meets_the_expect_gives_the_answer() {
    let body = "y[0] = v ? 2 : 2 * s;";
    let mut scaled = Fixture::of(body, ["len = 1, expect.expr = '2'", "len = 1"]);
    assert_eq!(scaled.load(&with_scalar("s", 3.0)).fault_of(0), None);
    assert!(scaled.fault_of(1).unwrap().contains("expected 6.0"));
    assert_eq!(scaled.load(&DataSet::default()).fault_of(1), None);

    let mut unmet = Fixture::of(body, ["len = 1, expect.expr = '5'", "len = 1"]);
    assert!(unmet.session.load(Problem::new(), &with_scalar("s", 3.0)).is_err());
}

#[test]
fn large_elements_loosen_no_others_check_whatever_the_inputs() {
    // Way 1 is right, and way 2 is 1% off in the small elements.
    let error = "(v == 2 ? 1.01f : v ? 1.000001f : 1)";
    for (large, small, input) in [
        ("i % 2 ? 1e6f * (1 + b[i])", "1e-3f * (1 + a[i])", "len = 4096"),
        ("b[i] > 0.05f ? -FLT_MAX", "1e-12f * (1 + a[i])", "len = 4096"),
        ("i % 2 ? 1e6f * b[i]", "1e-3f * a[i]", "len = 4096, init.expr = '1 + i % 7'"),
        ("b[i] > 50 ? 1e30f", "0.125f * a[i]", "type = 'i32', len = 4096"),
        ("i % 2 ? -FLT_MAX", "0.125f", "len = 1, init = 'zeros'"),
    ] {
        let body = format!("for (uint i = 0; i < 4096; i++) y[i] = {large} : {small} * {error};");
        let mut masked = Fixture::of(&body, ["len = 4096", input]);
        assert_eq!(masked.load(&DataSet::default()).fault_of(1), None, "{large}");
        let fault = masked.fault_of(2);
        assert!(fault.is_some(), "{large}");
        assert_eq!(masked.fault_of(2), fault);
    }
}

#[test]
fn neither_a_jump_nor_a_wrong_baseline_passes_for_sensitivity() {
    // Only elements just under the threshold are wrong, and a nudge takes them over it.
    let body = "for (uint i = 0; i < 65536; i++)
        y[i] = a[i] > 0.5f ? -FLT_MAX : v && a[i] > 0.49997f ? 12345 : a[i];";
    let mut masked = Fixture::of(body, ["len = 65536", "len = 65536"]);
    assert!(masked.load(&DataSet::default()).fault_of(1).is_some());

    let body = "for (uint i = 0; i < 64; i++) y[i] = i % 2 ? 1e30f : v ? 0.125f : 12345;";
    let output = "len = 64, expect.expr = '1e30 if i % 2 else 0.125'";
    let mut expected = Fixture::of(body, [output, "len = 1"]);
    assert!(expected.load(&DataSet::default()).fault_of(0).is_some());
    assert_eq!(expected.fault_of(1), None);
}

#[test]
fn elements_that_cancel_are_forgiven_their_terms_rounding() {
    let product = |last: &str| {
        format!(
            "for (uint at = 0; at < 4096; at++) {{
                float total = 0;
                for (uint step = 0; step < 256; step++) {{
                    const uint k = v ? 255 - step : step;
                    total += a[at / 64 * 256 + k] * 0.7f * b[k * 64 + at % 64];
                }}
                y[at] = {last};
            }}"
        )
    };
    let each = |first: &str, second: &str| {
        format!("for (uint i = 0; i < 4096; i++) y[i] = v ? {second} : {first};")
    };
    let stencil = each("a[i] - 2 * a[i + 1] + a[i + 2]", "a[i] + a[i + 2] - 2 * a[i + 1]");
    let gelu = each("a[i] * (1 + tanh(a[i])) / 2", "a[i] / (1 + exp(-2 * a[i]))");
    for (body, input) in [
        (product("total"), "len = 16384, init.uniform = [-10, 10]"),
        (product("max(total, 0.0f)"), "len = 16384, init.uniform = [-10, 10]"),
        (product("total"), "len = 16384, init.expr = '(i * i * 7919 + i) % 1009 / 50 - 10'"),
        (product("total"), "type = 'i32', len = 16384, init.uniform = [-100, 100]"),
        (stencil, "len = 4098, init.uniform = [0, 1000]"),
        (gelu, "len = 4096, init.uniform = [-6, 6]"),
    ] {
        Fixture::of(&body, ["len = 4096", input]).assert_always_right(1, 3);
    }
}

#[test]
fn a_maximum_or_minimum_with_what_the_output_held_is_wrong() {
    let body = "y[0] = v == 1 ? fmax(y[0], a[0]) : v == 2 ? fmin(y[0], a[0]) : a[0];";
    let mut kernel = Fixture::of(body, ["len = 1", "len = 1"]);
    for way in [1, 2] {
        assert_eq!(kernel.load(&DataSet::default()).fault_of(way), None);
        assert!(
            (1..4).any(|seed| kernel.load(&set(Pattern::Uniform, seed)).fault_of(way).is_some())
        );
    }
}

#[test]
fn a_second_run_finds_what_the_first_has_left() {
    // It is wrong unless it finds the poison, which is a NaN or huge.
    let mut once = Fixture::of("y[0] = v && fabs(y[0]) < 9 ? 2 : 1;", ["len = 1", "len = 1"]);
    for seed in 0..3 {
        assert_eq!(once.load(&set(Pattern::Uniform, seed)).fault_of(1), None);
    }
    once.load(&DataSet { runs_twice: true, ..DataSet::default() });
    assert!(once.fault_of(1).unwrap().contains("a second time"));
}
