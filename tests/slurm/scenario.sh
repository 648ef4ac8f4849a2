# Run by scripts/test-slurm, in a folder with spin.toml, while Slurm is up.
set -euo pipefail

fail() { echo "FAILED: $*" >&2; exit 1; }
expect() { if [ "$2" = "$3" ]; then echo "ok: $1"; else fail "$1: got '$2', wanted '$3'"; fi; }
await() {
    for _ in $(seq 3000); do "$@" && return; sleep 0.1; done
    fail "gave up waiting for: $*"
}
field() { scontrol show job "$1" | sed -n "s/.*\b$2=\([^ ]*\).*/\1/p" | sort -u; }
is_up() { [ "$(sinfo --noheader --format=%t 2>/dev/null | sort -u)" = idle ]; }
is_empty() { [ -z "$(squeue --noheader)" ]; }
# The configs that logs say are stored, and those that a store has.
logged() { sed -n 's/^trial: K=\([0-9]*\):.*/\1/p' "$@" 2>/dev/null | sort -n; }
stored() { cltune trials spin.toml --json "$@" | jq '.trials[].config.K' | sort -n; }
is_under_way() { [ "$(logged "$folder/shard-$1.log" | wc -l)" -ge 8 ]; }
submit() {
    cltune submit spin.toml --shards 4 --strategy exhaustive --verbose --json \
        -- --partition=tuning --comment="it's ours"
}

await is_up
jobs=$(submit)
read -r array merge folder < <(jq -r '"\(.array_job) \(.merge_job) \(.folder)"' <<<"$jobs")
expect "both jobs get the user's options" "$(field "$array" Partition) $(field "$merge" Partition)" "tuning tuning"
expect "a second submission is refused meanwhile" "$(submit 2>&1 | grep -c 'is still using')" 1

(await is_under_way 1 && scancel "${array}_1") &
(await is_under_way 2 && scontrol requeue "${array}_2") &
wait -n && wait -n
await is_empty
cancelled=$(logged "$folder/shard-1.log" | wc -l)
[ "$cancelled" -lt 40 ] || fail "shard 1 had finished before it was cancelled"
echo "shard 1 was cancelled after $cancelled of 40 trials"
expect "the requeued task was interrupted" "$(grep -c '^interrupted' "$folder/shard-2.log")" 1
expect "and then finished its part, once" "$(logged "$folder/shard-2.log" | wc -l)" 40
expect "the merge job fails" "$(field "$merge" JobState)" FAILED
expect "and names the shard" "$(grep '^error' "$folder/merge.log" | cut -d';' -f1)" "error: shard 1 of 4 did not finish"
expect "no trial is lost" "$(stored)" "$(logged "$folder"/*.log)"
expect "what there is has been raced" "$(cltune best spin.toml --json | jq -r '.results[0].match')" exact

jobs=$(submit)
expect "the same command submits that shard alone" "$(jq -c .shards <<<"$jobs")" "[1]"
await is_empty
expect "the merge job succeeds" "$(field "$(jq -r .merge_job <<<"$jobs")" JobState)" COMPLETED
expect "every config was tried exactly once" "$(logged "$folder"/*.log)" "$(seq 0 159)"
expect "none is blamed for the signals" "$(cltune trials spin.toml --json | jq -c '[.trials[].outcome] | unique')" '["ok"]'
expect "the fast one wins" "$(cltune best spin.toml --json | jq -c '.results[0] | [.config.K, .verdict, .tried]')" '[77,"confident",160]'

sed -i 's/range(160)/range(9)/' spin.toml
sbatch --quiet --wait --array=1-5:2 --wrap='cltune sweep spin.toml --shard auto --db "auto-$SLURM_ARRAY_TASK_ID.db"'
expect "--shard auto divides the space" "$(for task in 1 3 5; do stored --db "auto-$task.db"; done | sort -n)" "$(seq 0 8)"
expect "import names a missing shard" "$(cltune import --db auto.db auto-1.db auto-5.db --json 2>/dev/null | jq -c '.shards[0].missing')" "[1]"
