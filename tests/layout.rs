//! The rules for which module may use which, checked against the source in `src/`.
//!
//! Unit tests and doc comments may name anything.

use proc_macro2::{TokenStream, TokenTree};
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use syn::visit::{self, Visit};

/// What only one file or folder may name.
const CONFINED: [(&str, &[&str]); 4] = [
    ("src/opencl/", &["opencl3", "cl3"]),
    ("src/store/", &["rusqlite"]),
    ("src/worker/os/", &["libc", "std::os", "std::process::Command", "ctrlc", "gethostname"]),
    ("src/cli/", &["clap", "indicatif"]),
];
/// Ends the search where `use` items lead to each other.
const MOST_REEXPORTS: usize = 8;

/// The segments of a path. A module's are counted from the crate's root.
type Path = Vec<String>;

/// A path that a file names, in a `use` item or in its code.
struct Import {
    file: String,
    module: Path,
    path: Path,
}

#[derive(Default)]
struct Module {
    /// What each name that a `use` item brings in stands for.
    aliases: BTreeMap<String, Path>,
    globs: Vec<Path>,
}

#[derive(Default)]
struct Crate {
    modules: BTreeMap<Path, Module>,
    /// The top-level modules, as `lib.rs` declares them.
    order: Vec<String>,
    imports: Vec<Import>,
    /// Attributes and modules that are forbidden wherever they stand.
    forbidden: Vec<String>,
}

/// Adds one file to a [`Crate`].
struct Reader<'a> {
    found: &'a mut Crate,
    file: &'a str,
    module: Path,
}

impl Reader<'_> {
    fn import(&mut self, path: Path) {
        let is_test = self.module.iter().any(|name| name == "tests");
        if !is_test {
            let (file, module) = (self.file.into(), self.module.clone());
            self.found.imports.push(Import { file, module, path });
        }
    }

    fn forbid(&mut self, what: &str) {
        self.found.forbidden.push(format!("{}: {what}", self.file));
    }

    fn scope(&mut self) -> &mut Module {
        self.found.modules.entry(self.module.clone()).or_default()
    }

    fn use_tree(&mut self, prefix: &[String], tree: &syn::UseTree) {
        let (item, alias) = match tree {
            syn::UseTree::Path(path) => {
                return self.use_tree(&child(prefix, &path.ident), &path.tree);
            }
            syn::UseTree::Group(group) => {
                return group.items.iter().for_each(|tree| self.use_tree(prefix, tree));
            }
            syn::UseTree::Glob(_) => {
                self.scope().globs.push(prefix.into());
                return self.import(prefix.into());
            }
            syn::UseTree::Name(name) => (&name.ident, None),
            syn::UseTree::Rename(rename) => (&rename.ident, Some(rename.rename.to_string())),
        };
        let path = if item == "self" { prefix.into() } else { child(prefix, item) };
        let alias = alias.unwrap_or_else(|| path.last().unwrap().clone());
        self.scope().aliases.insert(alias, path.clone());
        self.import(path);
    }
}

impl Visit<'_> for Reader<'_> {
    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        self.use_tree(&[], &item.tree);
    }

    fn visit_item_extern_crate(&mut self, item: &syn::ItemExternCrate) {
        self.import(vec![item.ident.to_string()]);
    }

    fn visit_item_mod(&mut self, item: &syn::ItemMod) {
        if item.attrs.iter().any(|attribute| words(attribute).contains("path")) {
            self.forbid(&format!("`#[path]` on `mod {}`", item.ident));
        }
        if item.ident == "tests" && item.content.is_some() {
            self.forbid("an inline `mod tests`, which belongs in a tests.rs");
        }
        if self.module.is_empty() {
            self.found.order.push(item.ident.to_string());
        }
        self.module.push(item.ident.to_string());
        self.scope();
        visit::visit_item_mod(self, item);
        self.module.pop();
    }

    fn visit_path(&mut self, path: &syn::Path) {
        if path.segments.len() > 1 {
            self.import(path.segments.iter().map(|segment| segment.ident.to_string()).collect());
        }
        visit::visit_path(self, path);
    }

    /// The arguments of macros and of attributes, which `syn` leaves unparsed.
    fn visit_token_stream(&mut self, tokens: &TokenStream) {
        paths_in(tokens).into_iter().filter(|path| path.len() > 1).for_each(|p| self.import(p));
    }
}

fn child(path: &[String], name: impl ToString) -> Path {
    [path, &[name.to_string()]].concat()
}

/// Each run of identifiers that `::` joins.
fn paths_in(tokens: &TokenStream) -> Vec<Path> {
    let (mut paths, mut colons) = (vec![Path::new()], 0);
    for token in tokens.clone() {
        match &token {
            TokenTree::Punct(mark) if mark.as_char() == ':' => {
                colons += 1;
                continue;
            }
            TokenTree::Ident(name) if colons == 2 => {
                paths.last_mut().unwrap().push(name.to_string());
            }
            TokenTree::Ident(name) => paths.push(vec![name.to_string()]),
            TokenTree::Group(group) => {
                paths.extend(paths_in(&group.stream()));
                paths.push(Path::new());
            }
            _ => paths.push(Path::new()),
        }
        colons = 0;
    }
    paths
}

/// An attribute's name and the identifiers in it, so that one under `cfg_attr` is seen too.
fn words(attribute: &syn::Attribute) -> BTreeSet<String> {
    let inner = attribute.meta.require_list().into_iter().flat_map(|list| paths_in(&list.tokens));
    inner.flatten().chain(attribute.path().get_ident().map(ToString::to_string)).collect()
}

impl Crate {
    fn read<'a>(files: impl IntoIterator<Item = (&'a str, &'a str)>) -> Crate {
        let mut found = Crate::default();
        for (file, text) in files {
            let syntax = syn::parse_file(text).unwrap_or_else(|error| panic!("{file}: {error}"));
            let name = file.trim_start_matches("src/").trim_end_matches(".rs");
            let module = match name.trim_end_matches("/mod") {
                "lib" => Path::new(),
                name => name.split('/').map(String::from).collect(),
            };
            let mut reader = Reader { found: &mut found, file, module };
            let allows_dead_code = syntax.attrs.iter().map(words).any(|words| {
                words.contains("allow") && (words.contains("dead_code") || words.contains("unused"))
            });
            if allows_dead_code && ["lib", "main"].contains(&name) {
                reader.forbid("`allow(dead_code)` for the whole crate");
            }
            reader.scope();
            reader.visit_file(&syntax);
        }
        found
    }

    fn on_disk() -> Crate {
        let root = std::path::Path::new(env!("CARGO_MANIFEST_DIR"));
        let (mut pending, mut files) = (vec!["src".to_owned()], BTreeMap::new());
        while let Some(name) = pending.pop() {
            let path = root.join(&name);
            if path.is_dir() {
                let entries = fs::read_dir(path).unwrap().map(|entry| entry.unwrap().file_name());
                pending.extend(entries.map(|entry| format!("{name}/{}", entry.display())));
            } else if name.ends_with(".rs") {
                files.insert(name, fs::read_to_string(path).unwrap());
            }
        }
        Crate::read(files.iter().map(|(name, text)| (&**name, &**text)))
    }

    /// The modules that `path` leads through from `module`, with those behind its re-exports. The
    /// last is the one that it names, or that defines what it names.
    fn resolve(&self, module: &[String], path: &[String], depth: usize) -> Vec<Path> {
        let mut passed = vec![module.to_vec()];
        let Some((name, rest)) = path.split_first().filter(|_| depth < MOST_REEXPORTS) else {
            return passed;
        };
        let inner = child(module, name);
        let Module { aliases, globs } = &self.modules[module];
        passed.extend(match &**name {
            "crate" => self.resolve(&[], rest, depth),
            "self" => self.resolve(module, rest, depth),
            "super" => self.resolve(&module[..module.len() - 1], rest, depth),
            _ if self.modules.contains_key(&inner) => self.resolve(&inner, rest, depth),
            _ if aliases.contains_key(name) => {
                self.resolve(module, &[&aliases[name], rest].concat(), depth + 1)
            }
            _ => {
                let behind = |glob: &Path| {
                    let source = self.resolve(module, glob, depth + 1).pop()?;
                    (source != module).then(|| self.resolve(&source, path, depth + 1))
                };
                globs.iter().filter_map(behind).find(|found| found.len() > 1).unwrap_or_default()
            }
        });
        passed
    }

    /// Each pair of sibling modules of which the first uses the second, with each file that makes
    /// it so and that file's first such import.
    fn dependencies(&self) -> BTreeMap<[Path; 2], BTreeMap<&str, &Import>> {
        let mut pairs = BTreeMap::<_, BTreeMap<_, _>>::new();
        for import in &self.imports {
            for used in self.resolve(&import.module, &import.path, 0) {
                // A module and its own ancestor differ nowhere, and may use each other.
                if let Some(level) = import.module.iter().zip(&used).position(|(a, b)| a != b) {
                    let pair = [&import.module, &used].map(|module| module[..=level].to_vec());
                    pairs.entry(pair).or_default().entry(&*import.file).or_insert(import);
                }
            }
        }
        pairs
    }

    fn backward_imports(&self) -> Vec<String> {
        let place = |module: &Path| self.order.iter().position(|name| *name == module[0]);
        let mut faults = Vec::new();
        for ([user, used], imports) in self.dependencies() {
            if user.len() == 1 && place(&used) > place(&user) {
                let why = format!("src/lib.rs declares `{}` after `{}`", used[0], user[0]);
                faults.extend(imports.values().map(|import| import.fault(&why)));
            }
        }
        faults
    }

    fn cycles(&self) -> Vec<String> {
        let pairs = self.dependencies();
        let mut faults = Vec::new();
        for ([user, used], imports) in &pairs {
            let (mut pending, mut reached) = (vec![used], BTreeSet::new());
            while let Some(module) = pending.pop() {
                let next = pairs.keys().filter(|[from, _]| from == module).map(|[_, to]| to);
                pending.extend(next.filter(|&to| reached.insert(to)));
            }
            if reached.contains(user) {
                let why = format!("`{}` leads back to `{}`", used.join("::"), user.join("::"));
                faults.extend(imports.values().map(|import| import.fault(&why)));
            }
        }
        faults
    }

    fn misplaced_libraries(&self) -> Vec<String> {
        let mut faults = BTreeMap::new();
        for import in &self.imports {
            let (first, rest) = import.path.split_first().unwrap();
            let full = match self.modules[&import.module].aliases.get(first) {
                Some(path) => [path, rest].concat(),
                None => import.path.clone(),
            };
            for (home, names) in CONFINED.iter().filter(|(home, _)| !import.file.starts_with(home))
            {
                let is_named =
                    |name: &&&str| (full.join("::") + "::").starts_with(&format!("{name}::"));
                for name in names.iter().filter(is_named) {
                    let fault = import.fault(&format!("only {home} may name `{name}`"));
                    faults.entry((&import.file, name)).or_insert(fault);
                }
            }
        }
        faults.into_values().collect()
    }
}

impl Import {
    fn fault(&self, why: &str) -> String {
        format!("{}: `{}`: {why}", self.file, self.path.join("::"))
    }
}

#[track_caller]
fn assert_none(faults: &[String]) {
    assert!(faults.is_empty(), "\n{}\n", faults.join("\n"));
}

#[test]
fn a_top_level_module_uses_only_those_declared_before_it() {
    assert_none(&Crate::on_disk().backward_imports());
}

#[test]
fn sibling_modules_form_no_cycle() {
    assert_none(&Crate::on_disk().cycles());
}

#[test]
fn the_driver_the_database_the_system_and_the_terminal_each_have_one_home() {
    assert_none(&Crate::on_disk().misplaced_libraries());
}

#[test]
fn modules_are_where_their_names_say_and_dead_code_is_not_hidden() {
    assert_none(&Crate::on_disk().forbidden);
}

#[test]
fn a_backward_import_is_caught_however_it_is_spelt() {
    let faults = |low: &str| {
        Crate::read([
            ("src/lib.rs", "mod low; mod high; pub use high::Thing;"),
            ("src/low.rs", low),
            ("src/low/tests.rs", "use crate::high::Thing;"),
            ("src/high.rs", "use crate::low; pub struct Thing;"),
        ])
        .backward_imports()
    };
    assert_none(&faults("/// See [`crate::high::Thing`].\nmod tests;"));
    assert_eq!(
        faults("use crate::{high::Thing as Other};"),
        ["src/low.rs: `crate::high::Thing`: src/lib.rs declares `high` after `low`"]
    );
    for low in [
        "use super::high::*;",
        "use crate::Thing;",
        "use super::*; fn f() { Thing::new(); }",
        "fn f(_: Vec<crate::high::Thing>) {}",
        "fn f() { vec![(1, crate::high::Thing)]; }",
        "mod inner { use super::super::high::{self}; }",
    ] {
        assert_eq!(faults(low).len(), 1, "{low}");
    }
}

#[test]
fn a_cycle_is_caught_through_a_child_and_a_reexport() {
    let faults = |c: &str| {
        Crate::read([
            ("src/lib.rs", "mod top;"),
            ("src/top/mod.rs", "mod a; mod b; mod c; pub use self::a::A; struct Shared;"),
            ("src/top/a.rs", "use super::b::B;"),
            ("src/top/b/mod.rs", "mod inner;"),
            ("src/top/b/inner.rs", "use crate::top::c::C;"),
            ("src/top/c.rs", c),
        ])
        .cycles()
    };
    assert_none(&faults("use super::Shared;"));
    assert_eq!(
        faults("use super::A;"),
        [
            "src/top/a.rs: `super::b::B`: `top::b` leads back to `top::a`",
            "src/top/b/inner.rs: `crate::top::c::C`: `top::c` leads back to `top::b`",
            "src/top/c.rs: `super::A`: `top::a` leads back to `top::c`",
        ]
    );
}

#[test]
fn a_library_is_caught_outside_its_home() {
    let faults = |file, text| Crate::read([(file, text)]).misplaced_libraries();
    for text in ["use std::process; fn f() { process::Command::new(0); }", "use libc::kill;"] {
        assert_none(&faults("src/worker/os/", text));
        assert_eq!(faults("src/worker/mod.rs", text).len(), 1, "{text}");
    }
    assert_eq!(faults("src/sweep.rs", "#[derive(clap::Args)] struct Options;").len(), 1);
}

#[test]
fn a_moved_module_inline_tests_and_hidden_dead_code_are_caught() {
    let text = "#![cfg_attr(unix, allow(dead_code))] #[path = \"b.rs\"] mod a; mod tests {}";
    assert_eq!(Crate::read([("src/lib.rs", text)]).forbidden.len(), 3);
}
