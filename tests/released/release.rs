//! A sandbox that holds a copy of one release's fixtures.

use crate::common::{Ran, Sandbox};
use crate::compare::{self, Rule};
use serde_json::Value;
use std::fs;
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::process::Command;

pub const ROOT: &str = env!("CARGO_MANIFEST_DIR");

pub struct Release {
    sandbox: Sandbox,
    /// The CPU on which the fixtures were made. It need not be this machine's.
    pub device: Value,
}

/// A command, and what the release answered.
#[derive(serde::Deserialize)]
pub struct Recorded {
    pub arguments: String,
    pub status: i32,
    /// The JSON, or else the text.
    pub stdout: Value,
}

/// A fresh copy of each release.
pub fn releases() -> Vec<Release> {
    let folders = entries(&Path::new(ROOT).join("tests/released/fixtures"));
    assert!(!folders.is_empty());
    folders.iter().map(|folder| Release::copy_of(folder)).collect()
}

/// Where Cargo has put this test, and the libraries with it.
pub fn deps() -> PathBuf {
    std::env::current_exe().unwrap().parent().unwrap().into()
}

pub fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths
}

fn copy_folder(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for path in entries(from) {
        let copy = to.join(path.file_name().unwrap());
        match path.is_dir() {
            true => copy_folder(&path, &copy),
            false => fs::write(copy, fs::read(path).unwrap()).unwrap(),
        }
    }
}

impl Release {
    /// The released store is the sandbox's own, and `store.db` is a second copy of it.
    fn copy_of(folder: &Path) -> Release {
        let sandbox = Sandbox::new();
        copy_folder(folder, sandbox.root());
        sandbox.write("store/store.db", fs::read(folder.join("store.db")).unwrap());
        fs::create_dir(sandbox.path("no-vendors")).unwrap();
        let device = serde_json::from_slice(&fs::read(folder.join("device.json")).unwrap());
        Release { sandbox, device: device.unwrap() }
    }

    pub fn text(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn json(&self, name: &str) -> Value {
        serde_json::from_str(&self.text(name)).unwrap()
    }

    pub fn lines(&self, name: &str) -> Vec<String> {
        let lines: Vec<_> = self.text(name).lines().map(String::from).collect();
        assert!(!lines.is_empty(), "{name} is empty");
        lines
    }

    pub fn recorded(&self, name: &str) -> Vec<Recorded> {
        self.lines(name).iter().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// `cltune` on a machine with no OpenCL driver.
    pub fn without_device(&self, arguments: &str) -> Command {
        let mut command = self.command(arguments);
        command.env("OCL_ICD_VENDORS", self.path("no-vendors"));
        command
    }

    /// Repeats the recorded reading commands that start with one of `starts`.
    #[track_caller]
    pub fn assert_reads_as_released(&self, starts: &[&str]) {
        let mut chosen = self.recorded("reading.jsonl");
        chosen.retain(|recorded| starts.iter().any(|start| recorded.arguments.starts_with(start)));
        assert!(!chosen.is_empty());
        for recorded in chosen {
            recorded.assert_repeats(&mut self.without_device(&recorded.arguments), Rule::SameValue);
        }
    }

    /// This machine's PoCL device, with the fields that the release stored.
    pub fn present_device(&self) -> Value {
        let present = self.run("devices --json").list("devices").remove(0);
        let fields = self.device.as_object().unwrap().keys();
        fields.map(|field| (field.clone(), present[field].clone())).collect()
    }

    /// Makes the store's CPU results this machine's, and changes nothing else.
    pub fn move_store_here(&self) {
        let here = self.present_device();
        let sql = "UPDATE devices SET id = ?1 ->> 'id', driver = ?1 ->> 'driver', fields = ?1
                   WHERE id = ?2 ->> 'id'";
        let store = rusqlite::Connection::open(self.store()).unwrap();
        assert_eq!(store.execute(sql, [here.to_string(), self.device.to_string()]), Ok(1));
    }

    /// The same for a profile.
    pub fn move_profile_here(&self, name: &str) {
        let (here, mut profile) = (self.present_device(), self.json(name));
        let winners = profile["winners"].as_array_mut().unwrap();
        winners.retain(|winner| winner["device"] == self.device["id"]);
        for winner in winners {
            (winner["device"], winner["driver"]) = (here["id"].clone(), here["driver"].clone());
        }
        profile["devices"] = vec![here].into();
        self.write(name, profile.to_string());
    }

    /// The released winner of `sum` on the CPU: its size, and its config as the examples print it.
    pub fn sum_winner(&self) -> (String, String) {
        let profile = self.json("profiles/sum.json");
        let mut winners = profile["winners"].as_array().unwrap().iter();
        let winner = winners.find(|winner| winner["device"] == self.device["id"]).unwrap();
        let values = winner["config"].as_object().unwrap().iter();
        let pairs: Vec<_> = values.map(|(name, value)| format!("{name}={value}")).collect();
        (winner["problem"]["size"]["n"].to_string(), pairs.join(" "))
    }
}

impl Deref for Release {
    type Target = Sandbox;

    fn deref(&self) -> &Sandbox {
        &self.sandbox
    }
}

impl Recorded {
    #[track_caller]
    pub fn assert_repeats(&self, command: &mut Command, rule: Rule) {
        let (ran, what) = (Ran::of(command), format!("cltune {}", self.arguments));
        assert_eq!(ran.status, Some(self.status), "{what}\n{}", ran.stderr);
        let today = if self.stdout.is_string() { ran.stdout.trim_end().into() } else { ran.json() };
        compare::assert_keeps(&what, &self.stdout, &today, rule);
    }
}
