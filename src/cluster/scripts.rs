//! The two job scripts of `cltune submit`. They use ordinary commands alone, so that a user can
//! read them, change them, and submit them again.

use crate::wording::shell_quoted;

/// The folder's copy of what the store knew when the array was submitted.
pub(crate) const KNOWN: &str = "known.db";

/// Paths are absolute.
pub(crate) struct Scripts<'a> {
    pub cltune: &'a str,
    pub working_folder: &'a str,
    pub folder: &'a str,
    pub store: &'a str,
    pub shards: u32,
}

/// The file that a shard's task leaves when it has finished.
pub(crate) fn mark(shard: impl std::fmt::Display) -> String {
    format!("shard-{shard}.done")
}

impl Scripts<'_> {
    /// `sweep` is the arguments of that command.
    pub fn shard(&self, sweep: &[String]) -> String {
        let (head, sweep, count, mark) = (self.head(), words(sweep), self.shards, mark("$shard"));
        format!(
            r#"#!/bin/sh
# One task of the job array. Run again, it goes on from where it stopped.
{head}
shard=$SLURM_ARRAY_TASK_ID
store=$folder/shard-$shard.db
"$cltune" import --db "$store" "$folder/{KNOWN}" || exit
"$cltune" sweep --db "$store" --shard "$shard/{count}" {sweep} || exit
: >"$folder/{mark}"
"#
        )
    }

    pub fn merge(&self, sweep: &[String]) -> String {
        let (head, sweep, count, mark) = (self.head(), words(sweep), self.shards, mark("$shard"));
        let store = shell_quoted(self.store);
        format!(
            r#"#!/bin/sh
# Merges what the shards have found, finished or not, and races the finalists on one device.
{head}
store={store}
status=0
shard=0
while [ $shard -lt {count} ]; do
    [ ! -s "$folder/shard-$shard.db" ] || set -- "$@" "$folder/shard-$shard.db"
    if [ ! -e "$folder/{mark}" ]; then
        echo "error: shard $shard of {count} did not finish; see shard-$shard.log, then run the same cltune submit to resume it" >&2
        status=1
    fi
    shard=$((shard + 1))
done
[ $# -gt 0 ] || exit 1
"$cltune" import --db "$store" --all-shards "$@" || status=$?
"$cltune" sweep --db "$store" --evals 0 {sweep} || exit
exit $status
"#
        )
    }

    fn head(&self) -> String {
        let [cltune, folder, working_folder] =
            [self.cltune, self.folder, self.working_folder].map(shell_quoted);
        format!("cd {working_folder} || exit\ncltune={cltune}\nfolder={folder}")
    }
}

fn words(arguments: &[String]) -> String {
    arguments.iter().map(|argument| shell_quoted(argument)).collect::<Vec<_>>().join(" ")
}
