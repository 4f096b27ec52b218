//! `cost`: its figures against the gateway's real list, its verdict and its chart.

use crate::harness::*;

fn cost(sandbox: &Sandbox) -> Value {
    sandbox.run(&["cost", "--json"]).expect_code(0).json()
}

fn figure(report: &Value, key: &str) -> u64 {
    report[key].as_u64().unwrap()
}

#[test]
fn deferral_pays_for_many_tools() {
    let (mut sandbox, _) = Sandbox::with_notes(notebook());
    sandbox.add("reports", serving(reports(200)));
    let report = cost(&sandbox);
    assert_eq!((&report["tools"], &report["tokenizer"]), (&json!(202), &json!("o200k_base")));
    let servers = report["servers"].as_array().unwrap();
    assert_eq!(servers[0]["name"], "reports");
    let sum: u64 = servers.iter().map(|server| figure(server, "tokens")).sum();
    assert_eq!(sum, figure(&report, "allLoaded"));
    assert!((8_000..12_000).contains(&sum), "{report}");
    assert!(figure(&report, "throughToolscout") <= 1000, "{report}");
    assert!(figure(&report, "namesOnly") < sum / 4, "{report}");
    assert_eq!(report["deferralPays"], true);
}

#[test]
fn deferral_does_not_pay_for_two_tools() {
    let (sandbox, _) = Sandbox::with_notes(notebook());
    assert_eq!(cost(&sandbox)["deferralPays"], false);
    let text = sandbox.run(&["cost"]).expect_code(0).stdout;
    assert_mentions(&text, &["does not pay", r#""toolSearch": "false""#, "o200k", "estimate"]);
}

#[test]
fn only_what_a_model_is_sent_counts() {
    let plain = tool("add", "Add a note");
    let bulk = json!({"type": "object", "description": "word ".repeat(500)});
    let with_output = plain.clone().with("outputSchema", bulk.clone());
    let with_input = plain.clone().with("inputSchema", bulk);
    let [plain, with_output, with_input] = [plain, with_output, with_input]
        .map(|tool| figure(&cost(&Sandbox::with_notes(serving([tool])).0), "allLoaded"));
    assert_eq!(plain, with_output);
    assert!((500..510).contains(&(with_input - plain)), "{plain} and {with_input}");
}

#[test]
fn always_loaded_tools_count_in_every_figure_and_denied_ones_in_none() {
    let heavy = tool("heavy", &"word ".repeat(2000)).always_load(true);
    let (mut sandbox, _) = Sandbox::with_notes(serving([tool("add", "Add a note"), heavy]));
    let keys = ["allLoaded", "namesOnly", "throughToolscout"];
    let report = cost(&sandbox);
    assert_eq!(report["heaviestTools"][0]["name"], "notes__heavy");
    assert!(keys.iter().all(|key| figure(&report, key) > 2000), "{report}");
    sandbox.setting("permissions", json!({"deny": ["notes__heavy"]}));
    let report = cost(&sandbox);
    assert!(keys.iter().all(|key| figure(&report, key) < 1000), "{report}");
}

#[test]
fn a_failed_server_is_named_and_fails_the_report() {
    let (mut sandbox, _) = Sandbox::with_notes(notebook());
    sandbox.add("broken", dying("no licence"));
    let output = sandbox.run(&["cost"]).expect_code(1);
    assert_mentions(&output.stdout, &["notes__add", "█"]);
    assert_mentions(&output.stderr, &["broken", "no licence"]);
}

#[test]
fn colour_is_ours_and_only_on_request_in_a_pipe() {
    let mut sandbox = Sandbox::new();
    let server = json!({"name": "evil\u{1b}[2J", "tools": [tool("add", "Add a note")]});
    let catalog = sandbox.write("catalog.json", json!({"servers": [server]}));
    let args = ["cost", "--catalog", &catalog];
    assert_omits(&sandbox.run(&args).expect_code(0).stdout, &["\u{1b}"]);
    sandbox.env("CLICOLOR_FORCE", 1);
    let coloured = sandbox.run(&args).expect_code(0).stdout;
    assert_mentions(&coloured, &["\u{1b}[36m█"]);
    assert_omits(&coloured, &["\u{1b}[2J"]);
    sandbox.env("NO_COLOR", 1);
    assert_omits(&sandbox.run(&args).expect_code(0).stdout, &["\u{1b}"]);
}
