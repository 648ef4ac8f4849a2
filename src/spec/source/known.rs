//! The macros that are defined whichever way the conditionals go.
//!
//! A header whose guard is among them can be left out. Doubt is always safe: the header is
//! then inlined again, and the compiler skips it.

use std::collections::{HashMap, HashSet};

#[derive(Default)]
pub(super) struct Known {
    defined: HashSet<String>,
    /// What entered `defined`, in order, so that the end of a branch can take it back.
    trail: Vec<String>,
    ever_undefined: HashSet<String>,
    /// The file that defines each macro, or `None` when several do.
    definer: HashMap<String, Option<usize>>,
}

/// The start of a branch.
#[derive(Clone, Copy)]
pub(super) struct Mark(usize);

impl Known {
    pub fn is_defined(&self, name: &str) -> bool {
        self.defined.contains(name)
    }

    pub fn define(&mut self, name: &str, file: usize) {
        self.definer.entry(name.to_owned()).or_insert(Some(file)).take_if(|first| *first != file);
        self.learn(name.to_owned());
    }

    pub fn undefine(&mut self, name: &str) {
        self.defined.remove(name);
        self.ever_undefined.insert(name.to_owned());
    }

    pub fn mark(&self) -> Mark {
        Mark(self.trail.len())
    }

    /// Forgets what the branch defined, and returns it.
    pub fn end_branch(&mut self, start: Mark) -> Vec<String> {
        let mut names = self.trail.split_off(start.0);
        names.retain(|name| self.defined.remove(name));
        names
    }

    /// Ends a header's guarded body, which has run either now or at an earlier inclusion.
    /// Its macros outlive it, unless another file may have defined the guard and so kept the
    /// body from running, or they may have been undefined since that earlier inclusion.
    pub fn end_guard(&mut self, start: Mark, guard: &str) {
        let has_run = self.definer.get(guard).is_some_and(Option::is_some);
        for name in self.end_branch(start) {
            if name == guard || (has_run && !self.ever_undefined.contains(&name)) {
                self.learn(name);
            }
        }
    }

    fn learn(&mut self, name: String) {
        if self.defined.insert(name.clone()) {
            self.trail.push(name);
        }
    }
}
