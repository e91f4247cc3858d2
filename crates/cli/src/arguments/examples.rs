//! The examples that end each command's `--help`.

use clap::Command;

const FIRST_STEPS: &str = "Start with:
  toolwright init
  toolwright build \"gold customers get 15% off; ask a person above 500\"
  toolwright status

Exit status: 0 done, 1 failed or refused, 2 bad usage or an invalid definition, 3 waiting for someone.";

/// Each is shown by the command that it begins with, and by its subcommand.
const EXAMPLES: &str = r#"init
init my-tools
build "gold customers get 15% off; ask a person above 500"
build "post new GitHub issues to our chat" --max-turns 100
guide
guide triggers
run --input '{"total": 400, "tier": "gold"}'
run workflows/refund.yaml --input-file order.json --dry-run
run auto --input "find the three cheapest flights, and ask me which"
check
check scripts/discount.ts workflows/checkout.yaml --json
test
test discount@3 --replay 100
push --plan --prune
push --promote --prune
pull
pull --server https://tools.example.com
promote discount
promote discount@3 --canary 10
rollback discount --reason "it rounds down"
retire old_discount
status
status discount
diff discount 2 3
halt refund --reason "it pays twice"
unhalt refund
calls discount --failed
trace CALL-ID
pin CALL-ID --output '{"discount": 30}'
unpin CALL-ID
audit discount
usage --scope shop
backup /backups/monday.db
restore /backups/monday.db --data /srv/toolwright
prune
prune --older-than 7
tool list "shipping costs"
tool preview calculate_discount
tool call calculate_discount '{"order_total": 200, "customer_tier": "gold"}'
runs list --status waiting
runs show RUN-ID
runs answer RUN-ID --approve
runs answer RUN-ID "next Tuesday"
runs signal RUN-ID paid '{"amount": 170}'
runs retry RUN-ID
runs cancel RUN-ID
approvals list
approvals show APPROVAL-ID
approvals approve APPROVAL-ID
approvals reject APPROVAL-ID --reason "it needs no such host"
readmodel list
readmodel query loyalty_accounts --order-by -balance --limit 10
storage records --workflow triage
secret set SHOP_KEY --host api.example.com
secret set GITHUB_HOOK
secret list
token create --role author --label ci
console
console --print --server https://tools.example.com
serve . --watch
serve --listen 0.0.0.0:7411
mcp .
mcp --role user --server https://tools.example.com
api
api tool_search '{"query": "discount"}'
completions bash > ~/.local/share/bash-completion/completions/toolwright
completions zsh > ~/.zfunc/_toolwright
completions fish > ~/.config/fish/completions/toolwright.fish
licenses"#;

pub(super) fn add_to(top: Command) -> Command {
    top.after_help(FIRST_STEPS).mut_subcommands(|command| with_examples(command, ""))
}

fn with_examples(command: Command, above: &str) -> Command {
    let start = format!("{above}{} ", command.get_name());
    let own = EXAMPLES.lines().filter(|line| line.starts_with(&start) || *line == start.trim_end());
    let lines = String::from_iter(own.map(|line| format!("\n  toolwright {line}")));
    let command = command.mut_subcommands(|inner| with_examples(inner, &start));
    if lines.is_empty() { command } else { command.after_help(format!("Examples:{lines}")) }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::arguments::Arguments;

    #[test]
    fn every_command_has_an_example_and_every_example_parses() {
        let mut definition = Arguments::definition();
        let bare =
            definition.get_subcommands().filter(|command| !command.is_hide_set() && command.get_after_help().is_none());
        assert_eq!(Vec::from_iter(bare.map(Command::get_name)), [""; 0]);
        for line in EXAMPLES.lines() {
            let words = shlex::split(&format!("toolwright {}", line.split(" > ").next().unwrap())).unwrap();
            assert!(definition.try_get_matches_from_mut(words).is_ok(), "{line}");
        }
    }
}
