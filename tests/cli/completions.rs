//! `cltune completions`

use crate::common::{Ran, Sandbox};

/// What bash offers for the last word of a command line.
fn offered(line: &str) -> Vec<String> {
    const PRESS_TAB: &str = r#"
        source ./script
        COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
        function=$(complete -p cltune | sed 's/.*-F \([^ ]*\).*/\1/')
        $function cltune "${COMP_WORDS[COMP_CWORD]}" "${COMP_WORDS[COMP_CWORD - 1]}"
        echo "${COMPREPLY[@]}""#;
    let sandbox = Sandbox::new();
    sandbox.write("script", &sandbox.run("completions bash").exits(0).stdout);
    let ran =
        Ran::of(sandbox.program("bash").args(["-c", PRESS_TAB, "bash"]).args(line.split(' ')));
    ran.exits(0).stdout.split_whitespace().map(String::from).collect()
}

#[test]
fn bash_completes_commands_options_and_their_values() {
    assert_eq!(offered("cltune sw"), ["sweep"]);
    assert_eq!(offered("cltune init --ker"), ["--kernel"]);
    assert_eq!(offered("cltune sweep --strategy ex"), ["exhaustive"]);
}

#[test]
fn no_script_shows_the_workers_argument() {
    let sandbox = Sandbox::new();
    for shell in ["bash", "zsh", "fish", "elvish", "powershell"] {
        let script = sandbox.run(&format!("completions {shell}")).stdout;
        assert!(script.contains("sweep") && !script.contains("--internal-worker"), "{shell}");
    }
}
