use super::*;

fn shard(variables: &str) -> Result<String, String> {
    let variable = |name: &str| {
        let mut pairs = variables.split(' ').filter_map(|pair| pair.split_once('='));
        pairs
            .find(|(part, _)| name == format!("SLURM_ARRAY_TASK_{part}"))
            .map(|(_, value)| value.into())
    };
    shard_from(variable).map(|shard| shard.to_string())
}

#[test]
fn an_array_may_start_anywhere_and_take_steps() {
    assert_eq!(shard("ID=2 COUNT=4").unwrap(), "2/4");
    assert_eq!(shard("ID=4 COUNT=4 MIN=1 MAX=4 STEP=1").unwrap(), "3/4");
    assert_eq!(shard("ID=15 COUNT=3 MIN=10 MAX=20 STEP=5").unwrap(), "1/3");
}

#[test]
fn an_array_with_holes_or_none_at_all_is_refused() {
    assert!(shard("ID=1 COUNT=3 MIN=0 MAX=7 STEP=1").unwrap_err().contains("evenly spaced"));
    assert!(shard("").unwrap_err().contains("only in a Slurm job array"));
    assert!(shard("ID=x COUNT=2").unwrap_err().contains("SLURM_ARRAY_TASK_ID is \"x\""));
}
