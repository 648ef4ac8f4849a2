use super::*;
use crate::search::domain::Domain;
use crate::spec::config::Config;
use crate::spec::expr::Value;
use crate::spec::tests::seeded;
use flate2::Compression;
use flate2::write::GzEncoder;
use proptest::prelude::*;
use std::io::Write;

/// Values of `N` and `WORD` as JSON, and a time. The words would mislead a search for braces.
const ENTRIES: [(&str, &str, Option<f64>); 5] = [
    ("16", r#""a},""#, Some(1.25)),
    ("-2", r#""\"N\": é\u00e9""#, None),
    ("0.5", r#""a},""#, Some(3e-7)),
    ("true", r#""NaN""#, Some(12.0)),
    ("4", r#""\\""#, Some(0.5)),
];

/// A file, and where each of its entries ends.
fn file(is_t4: bool) -> (String, Vec<usize>) {
    let mut text = String::from(match is_t4 {
        true => r#"{"results": ["#,
        false => {
            r#"{"tune_params_keys": ["N", "WORD"], "tune_params": {"N": [4], "WORD": []}, "cache": {"#
        }
    });
    let mut ends = Vec::new();
    for (index, (n, word, time)) in ENTRIES.into_iter().enumerate() {
        let config = format!(r#""N": {n}, "WORD": {word}"#);
        let invalidity = if time.is_some() { "correct" } else { "compile" };
        let time = time.map_or("-Infinity".into(), |time| format!("{time:?}"));
        text += if index > 0 { ",\n" } else { "\n" };
        text += &match is_t4 {
            true => format!(
                r#"{{"configuration": {{{config}}}, "invalidity": "{invalidity}", "times": {{"runtimes": [{time}]}}}}"#
            ),
            false => format!(r#""{index}": {{{config}, "time": {time}, "more": [NaN, null]}}"#),
        };
        ends.push(text.len());
    }
    (text + if is_t4 { "]}" } else { "}\n}" }, ends)
}

fn first(count: usize) -> Vec<(Config, Option<f64>)> {
    sorted(ENTRIES[..count].iter().map(|(n, word, time)| {
        let pairs = [("N", n), ("WORD", word)];
        (
            Config::new(
                pairs.map(|(name, text)| (name.into(), serde_json::from_str(text).unwrap())),
            ),
            *time,
        )
    }))
}

fn sorted(configs: impl Iterator<Item = (Config, Option<f64>)>) -> Vec<(Config, Option<f64>)> {
    let mut configs: Vec<_> = configs.collect();
    configs.sort_by(|a, b| a.0.cmp(&b.0));
    configs
}

fn gzip(text: &str) -> Vec<u8> {
    let mut packer = GzEncoder::new(Vec::new(), Compression::default());
    packer.write_all(text.as_bytes()).unwrap();
    packer.finish().unwrap()
}

fn refusal(text: &str) -> String {
    parse(text.as_bytes()).err().unwrap()
}

#[test]
fn a_file_cut_at_any_length_gives_exactly_its_whole_entries() {
    for (text, ends) in [false, true].map(file) {
        for length in 0..=text.len() {
            let whole = ends.partition_point(|&end| end <= length);
            let read = parse(&text.as_bytes()[..length]);
            let read = read.map(|read| (sorted(read.configs()), read.is_cut_short));
            let expected = (whole > 0).then(|| (first(whole), length < text.len()));
            assert_eq!(read.clone().ok(), expected, "at {length}: {read:?}");
        }
    }
}

#[test]
fn a_gzip_stream_cut_at_any_length_never_loses_an_entry_that_a_shorter_one_has() {
    for (text, _) in [false, true].map(file) {
        let (packed, mut counts) = (gzip(&text), Vec::new());
        for length in 0..=packed.len() {
            let read = parse(&packed[..length]).ok();
            counts.push(read.as_ref().map_or(0, |read| read.configs().count()));
            if let Some(read) = read {
                assert_eq!(sorted(read.configs()), first(read.configs().count()));
                assert_eq!(read.is_cut_short, length < packed.len());
            }
        }
        counts.dedup();
        assert_eq!(counts, [0, 1, 2, 3, 4, 5]);
    }
}

#[test]
fn damage_in_the_middle_is_not_taken_for_an_early_end() {
    for (text, ends) in [false, true].map(file) {
        for text in [&text, &format!("{},", &text[..ends[4]])] {
            for replacement in ["", "}}", "}?"] {
                let mut damaged = text.clone();
                damaged.replace_range(ends[1] - 1..ends[1], replacement);
                let why = refusal(&damaged);
                assert!(why.contains("damaged") || why.contains("not closed"), "{why}");
            }
        }
        assert!(refusal(&format!("{text}x")).contains("trailing characters"));
    }
}

proptest! {
    #![proptest_config(seeded(3000))]

    /// Plain text has no checksum, so the one entry that is hit may read as another.
    #[test]
    fn a_mangled_byte_is_refused_or_harms_no_other_entry(
        is_t4: bool,
        is_packed: bool,
        place: prop::sample::Index,
        bytes in prop::collection::vec(prop_oneof![any::<u8>(), prop::sample::select(&b"{}[]\",:\\"[..])], 0..2),
    ) {
        let (text, _) = file(is_t4);
        let mut content = if is_packed { gzip(&text) } else { text.into_bytes() };
        let place = place.index(content.len());
        content.splice(place..=place, bytes);
        if let Ok(read) = parse(&content[..]) {
            let right = first(ENTRIES.len());
            let wrong = read.configs().filter(|config| !right.contains(config)).count();
            prop_assert!(wrong <= usize::from(!is_packed));
            prop_assert!(read.is_cut_short || read.configs().count() == ENTRIES.len());
        }
    }
}

/// The time of a T4 file's one result, which has these fields.
fn t4_time(fields: &str, unit: &str) -> Option<f64> {
    let text = format!(
        r#"{{"results": [{{"configuration": {{"N": 1}}, "invalidity": "correct", "correctness": 0, {fields}}}],
            "metadata": {{"timeunit": "{unit}"}}}}"#
    );
    parse(text.as_bytes()).ok()?.optimum()
}

#[test]
fn only_a_time_is_taken_for_a_t4_results_time() {
    let measurements = r#""measurements": [
        {"name": "GFLOP/s", "value": 900, "unit": ""}, {"name": "fitness", "value": 800},
        {"name": "timesteps/s", "value": 700, "unit": "ms"}, {"name": "latency", "value": [1, 3], "unit": "s"},
        {"name": "time", "value": 5, "unit": ""}]"#;
    let runs = r#""times": {"compilation": 99, "compilation_time": 99, "runtimes": [2, 4]}"#;
    let with = |objective: &str, rest: &str| {
        t4_time(&format!(r#""objectives": ["{objective}"], {rest}"#), "miliseconds")
    };
    let untimed = measurements.replace("\"time\"", "\"energy\"");
    assert_eq!(with("latency", measurements), Some(2000.0));
    for objective in ["time", "GFLOP/s", "fitness", "timesteps/s"] {
        assert_eq!(with(objective, &format!("{measurements}, {runs}")), Some(5.0));
        assert_eq!(with(objective, &format!("{untimed}, {runs}")), Some(3.0));
        assert_eq!(with(objective, &untimed), None);
    }
    assert_eq!(t4_time(runs, "Seconds"), Some(3000.0));
}

#[test]
fn a_t4_files_values_are_put_in_order_and_its_invalidity_is_trusted() {
    let results = [(8, "correct"), (2, "constraints"), (4, "correct")].map(|(n, invalidity)| {
        serde_json::json!({ "configuration": { "N": n }, "invalidity": invalidity, "correctness": 1, "times": { "runtimes": [n] } })
    });
    let read = parse(serde_json::json!({ "results": results }).to_string().as_bytes()).unwrap();
    assert_eq!(read.values(), [[2, 4, 8].map(Value::Int)]);
    assert_eq!([0, 1, 2].map(|index| read.time(&[index])), [None, Some(4.0), Some(8.0)]);
}

const CSV: &str = "kernel,device,device_id,driver,n,cold_cache,SCALE,WORD,outcome,time_ms,detail
k,D,d-1,3,64,False,0.5,a,ok,1.234,
k,D,d-1,3,64,False,2,b,wrong,,bad
k,D,d-1,3,64,False,1.5,c,ok,1.5E-05,
";

#[test]
fn a_csv_that_a_spreadsheet_saved_again_holds_the_same_results() {
    let results = |text: &str| parse(text.as_bytes()).unwrap().configs().collect::<Vec<_>>();
    let semicolons = CSV.replace(',', ";");
    for text in [
        semicolons.replace('.', ","),
        format!("sep=;\n{semicolons};;;;;;;;;;\n"),
        format!("{CSV},,,,,,,,,,\n \n"),
        CSV.replace(',', "\t"),
        CSV.replace(",\n", "\n"),
    ] {
        assert_eq!(results(&text), results(CSV), "{text}");
    }
    let moved = parse(CSV.replace("kernel,device,", "device,kernel,").as_bytes()).err().unwrap();
    assert!(moved.contains("not in the order"), "{moved}");
    let mixed = parse(semicolons.replace("1.5E", "1,5E").as_bytes()).err().unwrap();
    assert!(mixed.contains("line 4 has the time `1,5E-05` and line 2 has `1.234`"), "{mixed}");
}
