//! Files that are missing, foreign, full or shared.

use super::*;
use crate::trial::FailureKind;
use std::fs;
use std::sync::Barrier;

#[track_caller]
fn assert_refused_untouched(path: &Path, cause: &str) {
    let before = fs::read(path).unwrap();
    for open in [Store::open_to_write, Store::open_to_read] {
        let error = open(path).err().expect("the file should be refused");
        assert_eq!(error.kind(), ErrorKind::Store);
        assert_says(&error.to_string(), &[path.to_str().unwrap(), cause]);
    }
    assert!(fs::read(path).unwrap() == before);
    assert_eq!(fs::read_dir(path.parent().unwrap()).unwrap().count(), 1);
}

#[test]
fn a_file_that_is_no_database_is_refused_untouched() {
    for content in ["x".into(), "xy".into(), "name,time\n".repeat(1000)] {
        let (_folder, path) = new_path();
        fs::write(&path, content).unwrap();
        assert_refused_untouched(&path, "not a SQLite database");
    }
}

#[test]
fn another_programs_database_is_refused_untouched() {
    for sql in [
        "CREATE TABLE trials (x)",
        "PRAGMA user_version = 1",
        "PRAGMA application_id = 7",
        "PRAGMA journal_mode = WAL; CREATE TABLE notes (x)",
    ] {
        let (_folder, path) = new_path();
        Connection::open(&path).unwrap().execute_batch(sql).unwrap();
        assert_refused_untouched(&path, "another program's database");
    }
}

#[test]
fn a_format_version_that_is_not_known_is_refused_untouched() {
    for (version, cause) in [(99, "version 99, is newer"), (0, "damaged"), (-1, "damaged")] {
        let (_folder, path) = new_path();
        begin(&path).0.connection.pragma_update(None, "user_version", version).unwrap();
        assert_refused_untouched(&path, cause);
    }
}

#[test]
fn a_store_that_was_cut_short_is_refused_untouched() {
    let (_folder, path) = new_path();
    drop(begin(&path));
    fs::write(&path, &fs::read(&path).unwrap()[..5000]).unwrap();
    assert_refused_untouched(&path, "damaged");
}

#[test]
fn a_folder_is_refused() {
    let (folder, _) = new_path();
    assert_says(&Store::open_to_write(folder.path()).err().unwrap().to_string(), &["a folder"]);
}

#[test]
fn reading_creates_and_changes_nothing() {
    let (folder, path) = new_path();
    let names = |path: &Path| Store::open_to_read(path).unwrap().spec_names().unwrap();
    assert!(names(&folder.path().join("new/store.db")).is_empty());
    fs::write(&path, "").unwrap();
    assert!(names(&path).is_empty());
    assert_eq!(path.metadata().unwrap().len(), 0);

    let (_, sweep) = begin(&path);
    let before = fs::read(&path).unwrap();
    assert_eq!(names(&path), ["shift"]);
    assert!(
        Store::open_to_read(&path)
            .unwrap()
            .add_trial(sweep, &timed(1), &Default::default())
            .is_err()
    );
    assert!(fs::read(&path).unwrap() == before);
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
}

#[test]
fn a_full_disk_is_named_and_loses_nothing() {
    let (_folder, path) = new_path();
    let (store, sweep) = begin(&path);
    let allow = |pages: u32| store.connection.pragma_update(None, "max_page_count", pages).unwrap();
    let log = FailureKind::BuildFailed.because("error\n".repeat(10_000));
    let large = Trial { config: config(2), result: Err(log) };
    store.add_trial(sweep, &timed(1), &Default::default()).unwrap();
    let before = fs::read(&path).unwrap();

    // SQLite raises the limit to the file's present size.
    allow(1);
    let message = store.add_trial(sweep, &large, &Default::default()).unwrap_err().to_string();
    assert_says(&message, &[path.to_str().unwrap(), "the disk is full"]);
    assert!(fs::read(&path).unwrap() == before);

    allow(1000);
    store.add_trial(sweep, &large, &Default::default()).unwrap();
    assert_eq!(store.trials(sweep).unwrap(), [timed(1), large]);
}

#[test]
fn writers_that_create_one_file_at_once_lose_nothing_and_readers_never_fail() {
    for _ in 0..5 {
        let (_folder, path) = new_path();
        let (path, start) = (&path, &Barrier::new(5));
        std::thread::scope(|threads| {
            for writer in 0..4 {
                threads.spawn(move || {
                    start.wait();
                    let (store, sweep) = begin(path);
                    for trial in 0..10 {
                        store
                            .add_trial(sweep, &timed(10 * writer + trial), &Default::default())
                            .unwrap();
                    }
                });
            }
            start.wait();
            let counts = (0..20).map(|_| rows_in(&Store::open_to_read(path).unwrap(), "trials"));
            assert!(counts.is_sorted());
        });
        let (store, sweep) = begin(path);
        assert_eq!((store.trials(sweep).unwrap().len(), rows_in(&store, "sweeps")), (40, 1));
    }
}

#[test]
fn an_older_format_is_read_whole_from_a_read_only_file_that_stays_as_it_was() {
    let (_folder, path) = new_path();
    let (store, sweep) = begin(&path);
    store.add_trial(sweep, &timed(1), &Provenance::default()).unwrap();
    store.add_race(sweep, &spec(), &mut race(config(1), problem(1))).unwrap();
    drop(store);
    let mut permissions = fs::metadata(&path).unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(&path, permissions).unwrap();
    let before = fs::read(&path).unwrap();

    let later = "CREATE TABLE later AS SELECT winner FROM races";
    let read = Store::read_with(&path, &[&open::MIGRATIONS[..], &[later]].concat()).unwrap();
    assert_eq!(rows_in(&read, "later"), 1);
    assert_eq!(read.trials(sweep).unwrap(), [timed(1)]);
    assert_eq!(read.profile(spec()).unwrap().own.winners[0].config, config(1));
    assert!(fs::read(&path).unwrap() == before);
    assert_eq!(fs::read_dir(path.parent().unwrap()).unwrap().count(), 1);
}
