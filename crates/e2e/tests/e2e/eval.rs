//! `toolscout eval`.

use crate::harness::*;

/// Over twenty `report_N` tools and a forecast.
fn eval(queries: &str, flags: &[&str]) -> Output {
    let sandbox = Sandbox::new();
    let catalog = json!({"servers": [
        {"name": "ledger", "tools": reports(20)},
        {"name": "sky", "tools": forecaster().tools},
    ]});
    let catalog = sandbox.write("catalog.json", catalog);
    let queries = sandbox.write("queries.jsonl", queries);
    sandbox.run(&[&["eval", "--catalog", &catalog], flags, &[&queries]].concat())
}

fn line(query: &str, reports: &[usize]) -> String {
    let label = |number| json!({"server": "ledger", "tool": format!("report_{number}")});
    format!(
        "{}\n",
        json!({"query": query, "relevant": reports.iter().map(label).collect::<Value>()})
    )
}

fn worked_case() -> String {
    let six = "select:report_0,report_1,report_2,report_3,report_4,report_5";
    [
        line("report_7", &[7, 7]),  // rank 1
        line(six, &[1, 3, 19]),     // ranks 2 and 4, and one not found
        line(six, &[5]),            // rank 6, yet shown in full
        line("zebra", &[0]),        // not found
        line("zebra", &[]),         // rightly flagged
        line("sky__forecast", &[]), // wrongly called good
    ]
    .concat()
}

#[test]
fn the_metrics_are_those_worked_out_on_paper() {
    let report = eval(&worked_case(), &["--json"]).expect_code(0).json();
    let gain = |rank: f64| (rank + 1.0).log2().recip();
    let second_ndcg = (gain(2.0) + gain(4.0)) / (gain(1.0) + gain(2.0) + gain(3.0));
    for (key, expected) in [
        ("tools", 21.0),
        ("queries", 6.0),
        ("answerable", 4.0),
        ("hitAt1", 0.25),
        ("hitAt5", 0.5),
        ("hitAt15", 0.75),
        ("recallAt5", (1.0 + 2.0 / 3.0) / 4.0),
        ("mrr", (1.0 + 1.0 / 2.0 + 1.0 / 6.0) / 4.0),
        ("ndcgAt5", (1.0 + second_ndcg) / 4.0),
        ("callable", 0.75),
        ("goodWhenAnswerable", 0.75),
        ("flaggedWhenUnanswerable", 0.5),
    ] {
        assert!((report[key].as_f64().unwrap() - expected).abs() < 1e-4, "{key} in {report}");
    }
    assert_eq!(report["ranking"], "lexical");
    assert_mentions(report["reason"].as_str().unwrap(), &["english", "HF_HUB_OFFLINE"]);
    let first_three = ["ledger__report_0", "ledger__report_1", "ledger__report_2"];
    assert_eq!(
        report["misses"][0],
        json!({"query": "zebra", "rank": null, "wanted": ["ledger__report_0"], "got": []})
    );
    assert_eq!(report["misses"][1]["rank"], 6);
    assert_eq!(report["misses"][1]["got"], json!(first_three));
    assert_eq!(report["misses"][2], Value::Null);
}

#[test]
fn the_table_shows_the_figures_and_the_worst_misses() {
    let text = eval(&worked_case(), &["--misses", "1"]).expect_code(0).stdout;
    assert_mentions(&text, &["6 queries", "21 tools", "HF_HUB_OFFLINE", "25.0%", "0.417", "zebra"]);
    assert_omits(&text, &["select:"]);
}

#[test]
fn what_has_nothing_to_measure_is_null() {
    let [none, one] = [line("zebra", &[]), line("report_7", &[7])]
        .map(|queries| eval(&queries, &["--json"]).expect_code(0).json());
    assert_eq!((&none["hitAt5"], &one["flaggedWhenUnanswerable"]), (&Value::Null, &Value::Null));
    assert!(one["tokensPerAnswer"].as_f64() > none["tokensPerAnswer"].as_f64());
}

#[test]
fn a_file_from_windows_reads_the_same() {
    let windows = format!("\u{feff}{}", worked_case().replace('\n', "\r\n\r\n"));
    let [plain, windows] =
        [worked_case(), windows].map(|queries| eval(&queries, &["--json"]).expect_code(0).stdout);
    assert_eq!(windows, plain);
}

#[test]
fn a_bad_queries_file_is_refused_with_its_line() {
    let good = line("report", &[1]);
    for (queries, facts) in [
        (format!("{good}\n{}", line("report", &[20])), ["queries.jsonl:3", "report_20"]),
        (format!("{good}{{\"query\": \"a\"}}\n"), ["line 2", "relevant"]),
        (format!("{good}send a message\n"), ["line 2", "queries.jsonl"]),
        ("\n".into(), ["no queries", "queries.jsonl"]),
    ] {
        let output = eval(&queries, &["--json"]).expect_code(1);
        assert_mentions(&output.stderr, &facts);
        assert_eq!(output.stdout, "");
    }
}

#[test]
fn queries_may_be_saved_as_an_array() {
    let array = |second: &str| format!("// all\r\n[\r\n{},{second},]\n", line("report_7", &[7]));
    let report = eval(&array(&line("zebra", &[0])), &["--json"]).expect_code(0).json();
    assert_eq!([&report["queries"], &report["hitAt1"]], [&json!(2), &json!(0.5)]);
    assert_mentions(&eval(&array(&line("x", &[99])), &[]).expect_code(1).stderr, &["jsonl:4:"]);
}
