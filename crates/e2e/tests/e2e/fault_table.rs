//! Faults that break other gateways, each with the test that shows the right behaviour.
//!
//! - A server hangs at start: `startup::a_hanging_server_holds_up_no_other_and_is_named`
//! - It exits at start, or is missing: `lifecycle::servers_that_cannot_start_fail_alone_and_say_why`
//! - Ten slow starts: `startup::ten_servers_start_side_by_side`
//! - A crash mid-call: `lifecycle::a_crash_fails_the_calls_in_flight_and_the_next_one_works`
//! - `inputSchema: {}`: `bad_server::tools_with_sparse_definitions_stay_usable`
//! - A list of 70 pages: `lists::seventy_pages_are_read_to_the_end`
//! - A server changes its tools: `lists::search_and_the_cache_follow_a_changed_list`
//! - "gitlab create issue" beside GitHub: `queries::a_named_server_or_tool_comes_first`
//! - Joined names clash: `names::clashing_names_each_reach_their_own_tool`
//! - Images, `_meta`, unknown fields and the like: `relay::results_reach_the_client_byte_for_byte`
//! - A JSON-RPC error: `relay::a_json_rpc_error_keeps_its_code_message_and_data`
//! - Progress: `concurrency::progress_arrives_live_in_order_and_under_the_callers_token`
//! - Cancellation: `concurrency::cancellation_reaches_the_server_which_stays_usable`
//! - A 70 s call: [`a_call_of_seventy_seconds_completes`]
//! - Eight parallel calls: `concurrency::eight_calls_run_at_once_in_one_server`
//! - Numbers beyond a double: `relay::arguments_reach_the_server_byte_for_byte` and
//!   `relay::results_reach_the_client_byte_for_byte`
//! - A child that ignores end of input and SIGTERM: `shutdown::sigterm_stops_a_stubborn_server`
//!   and `shutdown::end_of_input_stops_a_stubborn_server_mid_call`
//! - A misspelt name: `names::a_misspelt_name_gets_the_right_one_suggested`
//! - No match: `answers::a_weak_or_absent_match_says_so_and_what_to_try`
//! - A Japanese query on English tools: `answers::a_query_in_another_language_is_told_the_catalogs`

use std::path::Path;
use std::time::Duration;
use std::{fs, thread};

use crate::harness::*;

#[test]
#[ignore = "takes 70 seconds"]
fn a_call_of_seventy_seconds_completes() {
    let (sandbox, notes) = Sandbox::with_notes(notebook());
    let calls = CLIENT_ERAS.map(|era| {
        let mut client = sandbox.connect_as(era);
        (client.start_call("notes__add", steps([Step::AwaitGate])), client)
    });
    wait_until("both calls", || notes.received("tools/call").len() == 2);
    thread::sleep(Duration::from_secs(70));
    notes.open_gate();
    for (id, mut client) in calls {
        assert_eq!(client.response(id).echo().tool, "add");
    }
    assert!(notes.received("notifications/cancelled").is_empty());
}

#[test]
fn the_table_names_tests_that_exist() {
    let (table, _) = include_str!("fault_table.rs").split_once("\nuse ").unwrap();
    let quoted = table.split('`').skip(1).step_by(2);
    let tests: Vec<_> = quoted.filter_map(|text| text.split_once("::")).collect();
    assert!(tests.len() >= 20);
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/e2e");
    for (module, test) in tests {
        let source = fs::read_to_string(folder.join(module).with_extension("rs")).unwrap();
        assert!(source.contains(&format!("fn {test}()")), "no {module}::{test}");
    }
}
