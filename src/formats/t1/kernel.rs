//! Translates the kernel's name, language, source and compiler options.

use super::Translator;
use super::json::At;
use crate::text::toml;
use std::path::Path;

impl Translator<'_> {
    /// The spec's name: the kernel's, else the file's.
    pub(super) fn name(&mut self, file: &Path) -> String {
        let at = self.kernel.get("KernelName");
        let stem = file.file_stem().unwrap_or_default().to_string_lossy();
        let names = [at.string().unwrap_or(""), &stem];
        let mut names =
            names.iter().map(|name| name.replace(char::is_control, " ").trim().to_owned());
        let name = names.find(|name| !name.is_empty()).unwrap_or_else(|| "kernel".into());
        self.document.top.push(at.pair("name", &name));
        name
    }

    pub(super) fn program(&mut self, root: &At<'_>) {
        let language = self.kernel.get("Language");
        if language.choice(&["OpenCL"], Some("OpenCL")).is_err() {
            let found = language.json;
            self.faults
                .push(language.says(format!("the kernel is {found}, and cltune runs only OpenCL")));
        }
        self.source();
        self.options();

        let search = root.get("Search").get("Name");
        let ignored = [search, self.kernel.get("Device"), self.kernel.get("SimulationInput")];
        let ignored: Vec<String> =
            ignored.into_iter().filter_map(|at| Some(at.given()?.key)).collect();
        if !ignored.is_empty() {
            self.notes.push(format!(
                "{}: not followed; a sweep has its own options for strategy and device",
                ignored.join(", ")
            ));
        }
    }

    fn source(&mut self) {
        let at = self.kernel.get("KernelFile");
        let Some(file) = self.keep(at.string()) else { return };
        let file = file.replace('\\', "/");
        // KTT looks beside the T1 file. Kernel Tuner also looks above it, and in the current folder.
        let current =
            std::path::absolute(&file).ok().and_then(|path| path.to_str().map(String::from));
        let mut places = [file.clone(), format!("../{file}")].into_iter().chain(current);
        let found = places.find(|place| self.folder.join(place).is_file());
        if found.is_none() {
            self.faults.push(at.says(format!("there is no file {:?}", self.folder.join(&file))));
        }
        self.document.top.push(at.pair("source", found.unwrap_or(file)));
    }

    fn options(&mut self) {
        let mut options = Vec::new();
        for at in self.kernel.get("CompilerOptions").items() {
            match self.keep(at.string()).map(str::trim) {
                None | Some("") => {}
                Some(option) if option.starts_with("-std=c++") && !option.contains(' ') => {
                    self.notes.push(
                        at.says(format!("{option:?} is left out, as OpenCL has no such option")),
                    );
                }
                Some(option) => options.push(at.item(option)),
            }
        }
        self.document.top.extend(toml::long_list("options", options));
    }
}
