//! Bounds on the memory and time that a spec's expressions take together. Each one alone has the
//! bounds of `expr`.

use super::Formula;
use super::expr::Value;
use crate::text::diagnostic::Diagnostic;

/// Items and string bytes in the derived values that are held at one time, and again in the
/// constants of a spec. That is about 240 MB.
pub(super) const MOST_ITEMS: usize = 10_000_000;
/// Steps for counting a space or finding its baseline. That is about a second.
const MOST_STEPS: usize = 100_000_000;
/// So many steps of each evaluation are not counted, since the number of evaluations has its own
/// bound. A large space with ordinary constraints thus never comes near the limit.
const FREE_STEPS: usize = 200;

#[derive(Clone, Default)]
pub(crate) struct Allowance {
    held: usize,
    /// Only between `start` and `finish`. A sweep evaluates for as long as its budget lasts.
    steps_left: Option<usize>,
    exceeded: Option<Diagnostic>,
}

impl Allowance {
    /// Starts to count steps.
    pub fn start(&mut self) {
        self.steps_left = Some(MOST_STEPS);
    }

    /// Fails if a limit was passed since `start`, even where that evaluation's error was ignored.
    pub fn finish(&mut self) -> Result<(), Diagnostic> {
        self.steps_left = None;
        self.exceeded.take().map_or(Ok(()), Err)
    }

    pub fn is_exceeded(&self) -> bool {
        self.exceeded.is_some()
    }

    /// Fails from when a limit is passed until `finish`.
    #[inline]
    pub(super) fn check(&self) -> Result<(), Diagnostic> {
        self.exceeded.as_ref().map_or(Ok(()), |fault| Err(fault.clone()))
    }

    #[inline]
    pub(super) fn spend(&mut self, steps: usize, formula: &Formula) -> Result<(), Diagnostic> {
        let Some(left) = self.steps_left else { return Ok(()) };
        let Some(left) = left.checked_sub(steps.saturating_sub(FREE_STEPS)) else {
            let fault = formula.fault(format!(
                "working out this spec's configs takes more than the limit of {MOST_STEPS} steps"
            ));
            return Err(self.exceed(fault.hint("simplify this, or shorten the parameters' lists")));
        };
        self.steps_left = Some(left);
        Ok(())
    }

    /// Makes room for a derived value in place of an older one.
    #[inline]
    pub(super) fn exchange(
        &mut self,
        old: &Value,
        new: &Value,
        formula: &Formula,
    ) -> Result<(), Diagnostic> {
        let held = self.held - old.size() + new.size();
        if held > MOST_ITEMS {
            return Err(self.exceed(formula.fault(format!(
                "the derived values together are larger than the limit of {MOST_ITEMS} items"
            ))));
        }
        self.held = held;
        Ok(())
    }

    #[cold]
    fn exceed(&mut self, fault: Diagnostic) -> Diagnostic {
        self.exceeded = self.steps_left.map(|_| fault.clone());
        fault
    }
}
