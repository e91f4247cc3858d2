//! Statements whose cost must not grow with their table. The cost is SQLite's own count of its steps.

use rusqlite::{Connection, OpenFlags, StatementStatus};
use toolwright_model::behavior::BehaviorEvent;
use toolwright_model::effect::Pin;
use toolwright_model::{Revision, Scope, Timestamp};

use super::{connect, prepare};
use crate::instances::{Instance, PageSize, Projection, select_standing, select_unfolded};
use crate::outbox::{Lane, select_next};
use crate::read_models::{self, RowSelection};
use crate::retention::{Expiry, select_runs};
use crate::statement::Statement;
use crate::storage::{Category, Location, Selection, select, select_heads};
use crate::{Commit, migrations};

const LIVE_ENTRY: &str = "INSERT INTO entries VALUES ('default', 'b', 'b', 'script', 1, 1, 1, 1, NULL)";
const PAGE: PageSize = PageSize { rows: 10, bytes: 1_000 };

/// Each statement of `fill` inserts a row for each `n` of `numbers`.
fn assert_constant_cost(fill: &str, statements: &[Statement]) {
    let [few, many] = [1_000, 10_000].map(|rows| {
        let connection = connect(":memory:".as_ref(), OpenFlags::default()).unwrap();
        connection.execute_batch(&migrations::ALL.concat()).unwrap();
        let numbers = "WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < ?1)";
        connection.execute(LIVE_ENTRY, []).unwrap();
        for insert in fill.split(';') {
            connection.execute(&format!("{numbers} {insert}"), [rows]).unwrap();
        }
        statements.iter().map(|statement| steps(&connection, statement)).collect::<Vec<_>>()
    });
    for ((few, many), statement) in few.into_iter().zip(many).zip(statements) {
        assert_eq!(few, many, "{}\n{:?}", statement.sql, statement.parameters);
    }
}

fn steps(connection: &Connection, statement: &Statement) -> i32 {
    let mut prepared = prepare(connection, statement).unwrap();
    prepared.raw_query().mapped(|_| Ok(())).for_each(Result::unwrap);
    prepared.reset_status(StatementStatus::VmStep)
}

#[test]
fn a_page_costs_the_same_however_many_items_there_are() {
    // All in one millisecond, and none at the location ("a", "b"), though half match each of its names. None has "c".
    let fill = "INSERT INTO storage SELECT 'default', 'record', format('%07d', n), char(97 + n % 2), char(97 + n % 2),
                '1970-01-01T00:00:00.000Z', NULL, NULL, 4, 'null' FROM numbers";
    let (scope, middle) = (Scope::default(), Some((Timestamp::default(), "0000500".to_owned())));
    let mut statements = Vec::new();
    for choices in 0..64 {
        let [has_flow, has_stage, has_ids, has_cursor, is_oldest_first, is_rare] =
            [1, 2, 4, 8, 16, 32].map(|bit| choices & bit != 0);
        let selection = Selection {
            category: Category::Record,
            flow_name: has_flow.then(|| if is_rare { "c" } else { "a" }.into()),
            stage_name: has_stage.then(|| if is_rare { "c" } else { "b" }.into()),
            ids: has_ids.then(|| ["0000007".into(), "0000900".into()].into()),
            after: middle.clone().filter(|_| has_cursor && is_oldest_first),
            before: middle.clone().filter(|_| has_cursor && !is_oldest_first),
            is_oldest_first,
        };
        statements.push(select(&scope, &selection, 10, 1_000));
    }
    let [empty, full] = ["b", "a"].map(|stage| Location { flow_name: "a".into(), stage_name: stage.into() });
    let locations = [(Category::Record, &empty), (Category::Record, &full)];
    statements.push(select_heads(&scope, &[(Category::Record, "0000007"), (Category::Artifact, "x")], &locations));
    assert_constant_cost(fill, &statements);
}

#[test]
fn admitting_a_run_costs_the_same_however_many_wait_or_have_ended() {
    for status in ["waiting", "completed"] {
        let fill = format!(
            "INSERT INTO runs (id, scope, entry, revision, status, journal_length, updated_at)
             SELECT 'RUN-' || n, 'default', 'f', 1, '{status}', 1, '' FROM numbers"
        );
        let mut commit = Commit::default();
        for is_exclusive in [false, true] {
            commit.admit_run(&Scope::default(), &"RUN-1".parse().unwrap(), is_exclusive);
        }
        assert_constant_cost(&fill, &commit.statements);
    }
}

#[test]
fn a_row_by_its_key_and_a_page_in_key_order_cost_the_same_however_many_rows_there_are() {
    let fill = "INSERT INTO instance_states SELECT 'default', 'b', 1, format('%07d', n), 1, '{}', '{}' FROM numbers";
    let (scope, entry, middle) = (Scope::default(), "b".parse().unwrap(), (().into(), "0000500".to_owned()));
    let select = |key: Option<&str>, is_descending, after| {
        let selection = RowSelection { key: key.map(String::from), is_descending, ..RowSelection::default() };
        read_models::select(&scope, &entry, &selection, after, PAGE)
    };
    let by_key = ["0000007", "absent"].map(|key| select(Some(key), false, None));
    let pages =
        [false, true].map(|is_descending| [None, Some(&middle)].map(|after| select(None, is_descending, after)));
    assert_constant_cost(fill, &by_key.into_iter().chain(pages.into_iter().flatten()).collect::<Vec<_>>());
}

#[test]
fn a_command_and_a_batch_of_a_refold_cost_the_same_however_many_events_and_messages_there_are() {
    let fill = "INSERT INTO instance_events SELECT 'default', 'b', 'k', -n, '', '{}' FROM numbers;
        INSERT INTO instance_events SELECT 'default', 'b', 'a', n, '', '{}' FROM numbers;
        INSERT INTO instances SELECT 'default', 'b', 'a', MAX(n) FROM numbers;
        INSERT INTO outbox SELECT 'MAIL-' || n, 'default b', format('%07d', n), '{}' FROM numbers";
    let (scope, pin, now) =
        (Scope::default(), Pin { entry: "b".parse().unwrap(), revision: Revision(1) }, Timestamp::default());
    let (instance, empty, mut commit) =
        (Instance { scope: &scope, entry: &pin.entry, key: "k" }, ().into(), Commit::default());
    commit.append_events(instance, pin.revision, 0, &[BehaviorEvent { kind: "e".into(), data: ().into() }], now);
    commit.set_projection(
        instance,
        &Projection { revision: pin.revision, version: 1, state: &empty, read_model: &empty },
    );
    commit.set_timer(instance, "t", "MAIL-7");
    commit.cancel_timer(instance, "t", None);
    let mut statements = vec![
        select_standing(Instance { key: "a", ..instance }, Some("t")),
        select_unfolded(&scope, &pin, "", PAGE),
        select_next(&Lane::of(&scope, &pin.entry), now),
    ];
    statements.extend(commit.statements);
    assert_constant_cost(fill, &statements);
}

#[test]
fn finding_and_removing_old_runs() {
    let fill = "INSERT INTO runs (id, scope, entry, revision, status, journal_length, updated_at, root)
                SELECT 'RUN-' || (100000 + n), 'default', 'b', 1, IIF(n < 100, 'completed', 'waiting'), 1, '1970', IIF(n < 100, NULL, 'RUN-0') FROM numbers;
                INSERT INTO idempotency_keys SELECT 'default', n, '', 'RUN-' || (100100 + n), '9999' FROM numbers;
                INSERT INTO events SELECT 'RUN-' || (100000 + n), 0, 1, '' FROM numbers";
    let (now, mut commit) = (Timestamp::from_millis(1), Commit::default());
    commit.push(select_runs(&Expiry { scope: &Scope::default(), cutoff: now, ids: ("RUN-", "RUN-2"), limit: 10 }, now));
    commit.remove_run(&"RUN-100001".parse().unwrap());
    assert_constant_cost(fill, &commit.statements);
}
