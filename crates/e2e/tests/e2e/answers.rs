//! What a search shows the model.

use crate::harness::*;

fn wordy(name: &str) -> Value {
    let properties: serde_json::Map<_, _> = (0..40)
        .map(|n| {
            (format!("field_{n}"), json!({"type": "string", "description": format!("Entry {n}.")}))
        })
        .collect();
    let schema = json!({"type": "object", "properties": properties});
    tool(name, "Fill in a tax form").with("inputSchema", schema)
}

#[test]
fn an_answer_is_one_text_block_of_hits_then_runners_up() {
    let (sandbox, _) = Sandbox::with_notes(serving(reports(40)));
    let mut client = sandbox.connect();
    for (input, hits) in [
        (json!({"query": "sales report"}), 5),
        (json!({"query": "sales report", "max_results": 2}), 2),
    ] {
        let reply = client.call_listed("search_tools", input);
        assert_eq!(column(&reply.result()["content"], "type"), ["text"]);
        assert_eq!(reply.result().get("structuredContent"), None);
        let answer = Answer { text: reply.text() };
        assert_eq!(answer.hits().len(), hits, "{}", answer.text);
        assert!((8..=12).contains(&answer.runners_up().len()), "{}", answer.text);
        assert!(answer.runners_up().iter().all(|name| !answer.hits().contains(name)));
    }
}

#[test]
fn a_signature_keeps_every_constraint_in_less_space() {
    let schema = json!({"type": "object", "required": ["title"], "properties": {
        "title": {"type": "string", "maxLength": 77, "pattern": "^[A-Z]", "description": "Heading"},
        "colour": {"type": "string", "enum": ["teal", "ochre"]},
        "copies": {"type": "integer", "minimum": 13, "maximum": 914, "default": 58},
        "due": {"type": "string", "format": "date-time"},
        "tags": {"type": "array", "maxItems": 31, "items": {"type": "object", "properties": {
            "label": {"type": "string", "description": "Shown on the spine"},
        }}},
    }});
    let definition = tool("bind", "Bind a book").with("inputSchema", schema);
    let (sandbox, _) = Sandbox::with_notes(serving([definition.clone()]));
    let text = sandbox.connect().search("select:bind").text;
    assert_mentions(&text, &["title", "77", "^[A-Z]", "Heading", "teal", "ochre", "13", "914"]);
    assert_mentions(&text, &["58", "date-time", "31", "label", "Shown on the spine"]);
    assert!(text.len() < definition.to_string().len(), "{text}");
}

#[test]
fn a_schema_beyond_signatures_loses_nothing() {
    let schema = json!({
        "type": "object",
        "properties": {"tree": {"$ref": "#/$defs/node"}},
        "if": {"required": ["gift"]},
        "then": {"required": ["wrapping"]},
        "$defs": {"node": {"properties": {"branch": {"$ref": "#/$defs/node"}}}},
    });
    let (sandbox, _) = Sandbox::with_notes(serving([tool("ship", "").with("inputSchema", schema)]));
    let text = sandbox.connect().search("select:ship").text;
    assert_mentions(&text, &["tree", "gift", "wrapping", "branch"]);
}

#[test]
fn the_budget_spares_the_top_hit_and_select() {
    let (mut sandbox, _) = Sandbox::with_notes(serving(["form_a", "form_b", "form_c"].map(wordy)));
    sandbox.setting("answerTokens", json!(200));
    let mut client = sandbox.connect();
    let answer = client.search("tax form");
    assert_eq!(answer.hits().len(), 1);
    assert_mentions(&answer.text, &["Entry 39.", "select:", "form_a", "form_b", "form_c"]);
    let selected = client.search("select:form_a,form_b,form_c");
    assert_eq!(selected.text.matches("Entry 39.").count(), 3);
}

#[test]
fn long_descriptions_and_instructions_are_cut_except_by_select() {
    let long = |end: &str| format!("Translate. {} {end}", "слово ".repeat(400));
    let script = serving([tool("translate", &long("DESCRIPTION-END"))]);
    let (mut sandbox, _) =
        Sandbox::with_notes(Script { instructions: Some(long("INSTRUCTIONS-END")), ..script });
    sandbox.setting("answerTokens", json!(20_000));
    let ends = ["DESCRIPTION-END", "INSTRUCTIONS-END"];
    let mut client = sandbox.connect();
    let cut = client.search("translate").text;
    assert_omits(&cut, &ends);
    assert_mentions(&cut, &["select:"]);
    assert_mentions(&client.search("select:translate").text, &ends);
    sandbox.setting("descriptionChars", json!(3000));
    assert_mentions(&sandbox.connect().search("translate").text, &ends);
}

#[test]
fn instructions_come_once_with_their_servers_tools() {
    let instructed = |text: &str, script| Script { instructions: Some(text.into()), ..script };
    let (mut sandbox, _) = Sandbox::with_notes(instructed("Date every entry.", notebook()));
    sandbox.add("weather", instructed("Use metric units.", forecaster()));
    let answer = sandbox.connect().search("note");
    assert_eq!(answer.hits().len(), 2);
    assert_eq!(answer.text.matches("Date every entry.").count(), 1);
    assert_omits(&answer.text, &["metric"]);
}

#[test]
fn a_weak_or_absent_match_says_so_and_what_to_try() {
    let (sandbox, _) = Sandbox::with_notes(notebook());
    let mut client = sandbox.connect();
    let absent = client.search("zeppelin");
    assert!(absent.hits().is_empty());
    assert_mentions_any(&absent.text, &["no tool", "no match", "nothing"]);
    assert_mentions_any(&absent.text, &["try", "search again"]);

    let vague = "add zeppelin mooring charges quarterly";
    assert_mentions(&client.search(vague).text, &["weak"]);
    assert_eq!(sandbox.run(&["search", "--json", vague]).json()["match"], "weak");
    assert_omits(&client.search("add a note").text, &["weak", "English"]);
}

#[test]
fn a_query_in_another_language_is_told_the_catalogs() {
    let (sandbox, _) = Sandbox::with_notes(serving(reports(5)));
    let mut client = sandbox.connect();
    for query in ["売上の報告書を作成する", "составить отчёт о продажах"]
    {
        assert_mentions(&client.search(query).text, &["English"]);
    }
}
