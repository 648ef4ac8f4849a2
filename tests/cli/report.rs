//! `cltune report`, and its page in a real browser.

use crate::common::{Ran, Sandbox, assert_has};
use crate::fixtures::{custom, padded, twice};
use rusqlite::{Connection, params};
use serde_json::json;
use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::os::unix::fs::MetadataExt;
use std::sync::mpsc;

const BROWSERS: [&str; 3] = ["chromium", "chromium-browser", "google-chrome"];
const QUIET: &str = "--headless --disable-gpu --disable-quic --no-first-run --no-proxy-server \
                     --disable-background-networking --disable-component-update --disable-sync";

/// A page, as a browser had it once it was loaded.
struct Loaded {
    dom: String,
    /// The paths that the browser asked the page's server for.
    requests: Vec<String>,
}

/// Serves the page on a port of its own, so that whatever it fetches from beside itself is seen.
fn load(sandbox: &Sandbox, page: String) -> Loaded {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("http://{}/report.html", listener.local_addr().unwrap());
    let (sender, requests) = mpsc::channel();
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let lines = BufReader::new(&stream).lines().map_while(Result::ok);
            let head: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
            // A browser opens spare connections, and closes them unused.
            let Some(path) = head.first().and_then(|line| line.split(' ').nth(1)) else { continue };
            sender.send(path.to_string()).unwrap();
            write!(stream, "HTTP/1.0 200 OK\r\nContent-Type: text/html\r\n\r\n{page}").unwrap();
        }
    });

    let folders = std::env::var_os("PATH").unwrap();
    let browser = std::env::split_paths(&folders)
        .flat_map(|folder| BROWSERS.map(|name| folder.join(name)))
        .find(|path| path.is_file())
        .expect("the tests need Chromium; scripts/test installs it");
    let profile = tempfile::tempdir_in(sandbox.root()).unwrap();
    let mut command = sandbox.program(browser);
    command.args(QUIET.split(' ')).arg(format!("--user-data-dir={}", profile.path().display()));
    // Chromium does not start as root with its sandbox on.
    if profile.path().metadata().unwrap().uid() == 0 {
        command.arg("--no-sandbox");
    }
    let ran = Ran::of(command.arg("--dump-dom").arg(address));
    Loaded { dom: ran.exits(0).stdout.clone(), requests: requests.try_iter().collect() }
}

#[track_caller]
fn page(sandbox: &Sandbox, arguments: &str) -> String {
    sandbox.run(&format!("report {arguments} -o -")).exits(0).stdout.clone()
}

/// In a browser's own markup, every `<` begins a tag.
fn elements(dom: &str) -> usize {
    dom.matches('<').count() - dom.matches("</").count()
}

#[test]
fn a_sweep_shows_in_a_browser_with_its_charts_and_failures() {
    let sandbox = twice(&["SLOW", "RIGHT", "ONE_NAN"]);
    sandbox.edit("twice.toml", "PAD = [0]", "PAD = [0, 1, 2]");
    sandbox.sweep("twice.toml --strategy exhaustive");
    let before = fs::read(sandbox.store()).unwrap();
    let mut report = sandbox.command("report --json -o report.html");
    let written = Ran::of(report.env("OCL_ICD_VENDORS", sandbox.path("tmp"))).exits(0).json();
    let page = fs::read_to_string(sandbox.path("report.html")).unwrap();
    assert_eq!(
        written,
        json!({ "file": "report.html", "bytes": page.len(), "kernels": ["twice"], "sweeps": 1, "winners": 1, "trials": 9 })
    );
    assert!(fs::read(sandbox.store()).unwrap() == before, "the store has changed");

    let Loaded { dom, requests } = load(&sandbox, page);
    assert_eq!(requests, ["/report.html"]);
    assert_has(&dom, &["n=4096", "9 of 9 configs", "Of 6 configs that worked", "Best so far"]);
    assert_has(&dom, &["<title>winner: WAY=0 ", "<title>baseline: WAY=1 PAD=0", "PAD against WAY"]);
    assert_has(
        &dom,
        &["wrong</span><b>3 configs", "All of them have <code>WAY=5<", "[4089] is NaN"],
    );
    assert_has(&dom, &["For a roofline", "<code>[work]</code>", "<code>cltune advise</code>"]);
    for link in dom.split(" href=\"").skip(1) {
        let target = link.split('"').next().unwrap().strip_prefix('#').unwrap();
        assert_has(&dom, &[&format!(" id=\"{target}\"")]);
    }
}

#[test]
fn hostile_text_stays_text_and_nothing_is_fetched_even_if_it_did_not() {
    let hostile =
        |place: &str| format!("=1+1\"'></title></pre><script>{place}</script><img src=/x>&lt;");
    let sandbox = custom(
        "kernel void k(global int *y) { y[0] = 1; }",
        &format!(
            "description = '''{}'''\n\
             parameters = {{ WORD = ['plain', '''{}'''], PAD = [0, 1] }}\n\
             args = {{ y = {{ type = 'i32', len = 1, role = 'out' }} }}\n\
             launch = [{{ kernel = 'k', global = 1, args = ['y'] }}]",
            hostile("description"),
            hostile("value")
        ),
    );
    sandbox.edit("k.toml", "\"k\"", &format!("'''{}'''", hostile("name")));
    sandbox.sweep("k.toml --strategy exhaustive");
    let store = Connection::open(sandbox.store()).unwrap();
    let rename = "UPDATE devices SET fields = json_set(fields, '$.name', ?1)";
    store.execute(rename, [hostile("device")]).unwrap();
    let fail = "UPDATE trials SET outcome = 'build_failed', detail = ?1 WHERE config ->> 'PAD' = 1";
    store.execute(fail, [hostile("log")]).unwrap();

    let page = page(&sandbox, "");
    let Loaded { dom, requests } = load(&sandbox, page.clone());
    for place in ["name", "description", "value", "device", "log"] {
        let text = hostile(place).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
        assert_has(&dom, &[&text]);
    }
    assert!(!dom.contains("<script") && !dom.contains("<img"), "{dom}");
    assert_eq!(requests, ["/report.html"]);

    let breach = "<main><img src=/x><script>document.write('it ' + 'ran')</script>";
    let Loaded { dom, requests } = load(&sandbox, page.replace("<main>", breach));
    assert!(dom.contains("<img") && !dom.contains("it ran"), "{dom}");
    assert_eq!(requests, ["/report.html"]);
}

#[test]
fn ten_thousand_trials_make_a_small_page_on_which_each_failure_can_be_found() {
    let sandbox = padded(1);
    sandbox.sweep("twice.toml");
    let mut store = Connection::open(sandbox.store()).unwrap();
    let batch = store.transaction().unwrap();
    let insert = "INSERT INTO trials (sweep, config, measured_at, outcome, detail, samples_ns, estimate_ns)
                  VALUES (1, ?1, strftime('%Y-%m-%dT%H:%M:%f000Z', ?2, 'unixepoch'), ?3, ?4, json_array(?5), ?5)";
    let (fails, config) = (|i: i64| i % 10 >= 7, |i: i64| (i % 100, i / 100));
    for i in 1..10_000 {
        let (way, pad) = config(i);
        let log =
            fails(i).then(|| format!("error: line {i} is at fault\n{}", "more\n".repeat(200)));
        let outcome = if fails(i) { "build_failed" } else { "ok" };
        let (config, time) = (json!({ "PAD": pad, "WAY": way }), 1000 + i * 7919 % 9973 * way);
        batch.execute(insert, params![config.to_string(), i, outcome, log, time]).unwrap();
    }
    batch.commit().unwrap();

    let page = page(&sandbox, "twice.toml");
    assert!(page.len() < 350_000, "{} bytes", page.len());
    let dom = load(&sandbox, page).dom;
    assert!((300..1500).contains(&elements(&dom)), "{} elements", elements(&dom));
    assert_has(&dom, &["10,000 trials", "Of 7,000 configs that worked", "<b>3,000 configs</b>"]);
    assert_eq!(dom.matches("<details>").count(), 1);
    let listed = dom.split_once("<pre class=\"configs\">").unwrap().1.split_once('<').unwrap().0;
    let failed = (1..10_000).filter(|&i| fails(i)).map(config);
    assert_eq!(listed.lines().count(), 3000);
    for ((way, pad), line) in failed.zip(listed.lines()) {
        assert_eq!(line.split("  ").next().unwrap(), format!("WAY={way} PAD={pad}"));
    }
}

#[test]
fn imported_winners_show_without_trials_and_options_choose_among_them() {
    let sandbox = Sandbox::new();
    sandbox.write("sum.json", include_str!("../../tuning-profiles/sum.json"));
    let imported = sandbox.run("import --json sum.json").list("imported").remove(0);
    let rows = |options: &str| page(&sandbox, options).matches("imported, with no trials").count();
    assert_eq!(rows(""), imported["winners"]);
    assert_eq!(rows("sum sum"), rows(""));
    assert_eq!(rows("--device gpu") + rows("--device cpu"), rows(""));
    sandbox.run("report --size n=7 -o -").exits(1).says(&["no results for these"]);
    sandbox.run("report --size rows=7 -o -").exits(2).says(&["no size `rows`"]);
    sandbox.run("report --device abacus -o -").exits(1).says(&["no device matches `abacus`"]);
    sandbox.run("report sum axpy -o -").exits(0).says(&["warning", "`axpy`"]);
}

#[test]
fn every_version_of_a_kernel_shows_unless_one_is_named() {
    let sandbox = padded(1);
    sandbox.sweep("twice.toml --size n=64");
    sandbox.edit("twice.toml", "[1, 2]", "[1, 3]");
    sandbox.sweep("twice.toml --size n=128");
    assert_has(&page(&sandbox, ""), &["n=64", "n=128", "<small>version "]);
    for arguments in ["twice", "--size n=128"] {
        let page = page(&sandbox, arguments);
        assert!(page.contains("n=128") && !page.contains("n=64"), "{page}");
    }
}

#[test]
fn an_empty_store_is_an_error_and_nothing_is_created() {
    let sandbox = Sandbox::new();
    sandbox.run("report -o report.html").exits(1).says(&["no results", "cltune sweep"]);
    sandbox.run("report sum -o report.html").exits(1).says(&["no results", "`sum`"]);
    assert!(!sandbox.path("report.html").exists() && !sandbox.path("store").exists());
}

#[test]
fn a_report_replaces_a_page_and_never_the_store_a_spec_or_a_source() {
    let sandbox = padded(1);
    sandbox.sweep("twice.toml");
    std::os::unix::fs::symlink(sandbox.store(), sandbox.path("link.html")).unwrap();
    for file in ["store/store.db", "link.html", "twice.toml", "twice.cl", "ways.h"] {
        let before = fs::read(sandbox.path(file)).unwrap();
        for kernel in ["", "twice.toml"] {
            sandbox.run(&format!("report {kernel} -o {file}")).exits(2).says(&["not overwritten"]);
        }
        assert!(fs::read(sandbox.path(file)).unwrap() == before, "{file} has changed");
    }
    sandbox.write("old.html", "old");
    for file in ["old.html", "page", "page"] {
        sandbox.run(&format!("report -o {file}")).exits(0);
        assert_has(&fs::read_to_string(sandbox.path(file)).unwrap(), &["<h1>cltune report"]);
    }
}
