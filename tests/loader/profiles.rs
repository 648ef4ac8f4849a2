//! `export`, `import` and `best --profile`.

use crate::common::{Ran, Sandbox, assert_has};
use crate::{read_json, swept};
use cltune::Profile;
use std::fs;

#[test]
fn a_profile_answers_like_its_store_and_needs_no_other_file() {
    let origin = swept();
    let elsewhere = Sandbox::new();
    elsewhere.write("p.json", fs::read(origin.path("stages.json")).unwrap());
    assert_eq!(elsewhere.best("--profile p.json"), origin.best("stages.toml"));
    assert_eq!(elsewhere.best("--profile p.json --size n=16M")["match"], "baseline");
    elsewhere.run("best sum --profile p.json").exits(1).says(&["p.json holds", "not `sum`"]);
    assert!(!elsewhere.store().exists());

    origin.edit("stages.cl", "] * gain", "] * gain * 1");
    assert_eq!(origin.best("stages.toml --profile stages.json")["match"], "baseline");
}

#[test]
fn importing_is_idempotent_and_its_order_does_not_matter() {
    let origin = swept();
    let older = read_json(&origin, "stages.json");
    let mut newer = older.clone();
    newer["winners"][0]["evidence"]["measured_at"] = "2999-01-01T00:00:00.000000Z".into();
    newer["winners"][0]["config"]["LOCAL"] = 4.into();
    let foreign =
        older.to_string().replace(older["devices"][0]["id"].as_str().unwrap(), "another-device");

    let exports = ["a.json b.json c.json", "c.json b.json a.json b.json"].map(|order| {
        let sandbox = Sandbox::new();
        for (name, text) in [
            ("a.json", older.to_string()),
            ("b.json", newer.to_string()),
            ("c.json", foreign.clone()),
        ] {
            sandbox.write(name, text);
        }
        sandbox.run(&format!("import {order}")).exits(0);
        assert_eq!(sandbox.run("import --json a.json").list("imported")[0]["new_winners"], 0);
        let name = older["kernel"].as_str().unwrap();
        assert_eq!(Profile::from_store(sandbox.store(), name).unwrap().name(), name);
        assert_eq!(
            Ran::of(sandbox.command("best --json").arg(name)).result()["config"]["LOCAL"],
            4
        );
        Ran::of(sandbox.command("export -o -").arg(name)).exits(0).stdout.clone()
    });
    assert_eq!(exports[0], exports[1]);
    assert_eq!(exports[0].matches("\"evidence\"").count(), 2);
}

#[test]
fn a_bad_file_is_refused_whole_and_does_not_keep_the_others_out() {
    let origin = swept();
    origin.write("cut.json", &fs::read(origin.path("stages.json")).unwrap()[..900]);
    origin.run("import --db new.db cut.json").exits(2).says(&["cut.json", "line"]);
    assert!(!origin.path("new.db").exists());
    let ran = origin.run("import --json --db new.db cut.json stages.json");
    assert_eq!(ran.exits(2).says(&["cut.json"]).json()["imported"][0]["new_winners"], 1);
}

#[test]
fn an_export_never_overwrites_what_exists_nowhere_else() {
    let origin = swept();
    let own = read_json(&origin, "stages.json");
    origin.write(
        "theirs.json",
        own.to_string().replace(own["devices"][0]["id"].as_str().unwrap(), "another-device"),
    );
    origin.run("export stages.toml -o theirs.json").exits(2).says(&["`cltune import` it first"]);
    origin
        .run("export stages.toml -o store/store.db")
        .exits(2)
        .says(&["it is the store or the spec"]);
    origin.run("export stages.toml -o no/such/folder.json").exits(2).says(&["cannot write"]);
    origin
        .run("export stages.toml --format header -o stages.cl")
        .exits(2)
        .says(&["a file that the spec names"]);
    origin.run("import theirs.json").exits(0);
    assert_has(&origin.run("export stages.toml -o theirs.json").exits(0).stdout, &["2 winners"]);

    origin.edit("stages.cl", "] * gain", "] * gain * 1");
    origin.run("export stages.toml -o new.json").exits(1).says(&["no winner"]);
}

#[test]
fn the_loader_reads_a_read_only_store_and_creates_nothing() {
    use std::os::unix::fs::PermissionsExt;
    let origin = swept();
    let name = read_json(&origin, "stages.json")["kernel"].as_str().unwrap().to_owned();
    let (folder, before) = (origin.path("store"), fs::read(origin.store()).unwrap());
    let set_mode = |path: &std::path::Path, mode| {
        fs::set_permissions(path, fs::Permissions::from_mode(mode)).unwrap()
    };
    set_mode(&origin.store(), 0o444);
    set_mode(&folder, 0o555);
    let (read, missing) = (
        Profile::from_store(origin.store(), &name),
        Profile::from_store(folder.join("none.db"), &name),
    );
    set_mode(&folder, 0o755);

    let choice = crate::host::Host::new()
        .loader(&read.unwrap())
        .prepare(&cltune::Problem::new())
        .unwrap()
        .choice()
        .kind();
    assert_eq!(
        (choice, missing.unwrap_err().kind()),
        (cltune::Match::Exact, cltune::ErrorKind::NotFound)
    );
    assert_eq!(
        (fs::read_dir(folder).unwrap().count(), fs::read(origin.store()).unwrap()),
        (1, before)
    );
}
