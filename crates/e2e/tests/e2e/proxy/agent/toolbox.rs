//! The toolbox and the index, without a model.

use rmcp::service::ServiceExt;
use toolscout::{Definition, Encoder, Index, Toolbox, ToolboxBuilder};

use super::*;

fn builder(lab: &Lab) -> ToolboxBuilder {
    Toolbox::builder().env_clear().env("TOOLSCOUT_HOME", lab.home.path()).search_model("none")
}

#[tokio::test]
async fn an_independent_client_searches_and_calls_a_served_toolbox() {
    let lab = Lab::new();
    let tools = [
        lab.tool("flip", "Toss a coin", "heads"),
        lab.tool("time", "", "noon").always_load(true),
        lab.tool("wipe", "", ""),
    ];
    let builder = builder(&lab).mcp_server("notes", lab.server(notebook()).0).tools(tools);
    let toolbox = builder.disallowed_tools(["wipe"]).start().await.unwrap();
    assert!(toolbox.wait_for_servers().await.is_empty());
    let (theirs, ours) = tokio::io::duplex(4096);
    let (input, output) = tokio::io::split(ours);
    let session = async {
        let client = ().serve(theirs).await.unwrap();
        let listed = column(&json!(client.list_all_tools().await.unwrap()), "name");
        assert_eq!(listed[3..], ["own__time"]);
        for (tool, arguments, fact) in [
            ("search_tools", json!({"query": "coin"}), "own__flip"),
            ("call_read_tool", json!({"name": "own__flip"}), "not known to be read-only"),
            ("call_tool", json!({"name": "own__flip"}), "heads"),
            ("call_tool", json!({"name": "own__wipe"}), "denied"),
            ("call_tool", json!({"name": "notes__find"}), "pid"),
        ] {
            let params = serde_json::from_value(json!({"name": tool, "arguments": arguments}));
            assert_mentions(
                &json!(client.call_tool(params.unwrap()).await.unwrap()).to_string(),
                &[fact],
            );
        }
        client.cancel().await.unwrap();
    };
    tokio::join!(toolbox.serve(input, output), session).0.unwrap();
    assert_eq!(lab.ran(), ["flip {}"]);
    toolbox.stop().await;
    assert!(matches!(toolbox.call("notes__find", json!({})).await, Err(Error::Call(_))));
}

#[tokio::test]
async fn a_server_from_code_gets_its_texts_as_they_are() {
    let (lab, texts) = (Lab::new(), ["${SECRET}", "$${SECRET:-x}}", "${", "$SECRET ${file:/none}"]);
    let folder = lab.server(notebook()).1.folder.0;
    let server = McpServer::stdio(FIXTURE, [folder.to_str().unwrap()].iter().chain(&texts));
    let builder = builder(&lab).env("SECRET", "hidden").env("TOOLSCOUT_BACKEND_KEY", KEY);
    let toolbox = builder.mcp_server("notes", server.env("OWN", texts[0])).start().await.unwrap();
    let echo = parse(&toolbox.call("mcp__notes__add", json!({})).await.unwrap().text());
    assert_eq!((&echo["args"], &echo["env"]["OWN"]), (&json!(texts), &json!(texts[0])));
    assert_omits(&echo.to_string(), &[KEY]);
    assert!(matches!(toolbox.call("notes__ad", json!({})).await, Err(Error::UnknownTool(_))));
    toolbox.stop().await;
}

#[tokio::test]
async fn tools_that_would_hide_one_another_are_refused() {
    let lab = Lab::new();
    let flip = || lab.tool("flip", "", "");
    for (builder, fact) in [
        (builder(&lab).tools([flip(), flip()]), "an earlier one"),
        (builder(&lab).tool(flip()).mcp_server("own", lab.server(notebook()).0), "an MCP server"),
        (builder(&lab).tool(lab.tool("search_tools", "", "").server("")), "toolscout has"),
        (builder(&lab).tool(Tool::new("shout", "", |text: String| async { Ok(text) })), "a struct"),
    ] {
        assert!(matches!(builder.start().await, Err(Error::Definition(why)) if why.contains(fact)));
    }
}

#[tokio::test]
async fn an_encoder_takes_part_in_the_ranking_of_an_index_as_it_changes() {
    let (home, mut index) = (tempfile::tempdir().unwrap(), Index::new());
    let (model, cache) = (home.path().join("model"), home.path().join("cache"));
    TinyBert::new(1).save(&model).unwrap();
    let score = |index: &Index| index.search("add a note", 1).unwrap().hits()[0].score;
    index.add(Definition::new("find", "Find a note by keyword")).unwrap();
    let mut hybrid = index.clone();
    hybrid.set_encoder(Encoder::load_with_cache(model.to_str().unwrap(), &cache).await.unwrap());
    assert_ne!(score(&hybrid), score(&index));
    for index in [&mut index, &mut hybrid] {
        index.add(Definition::new("add", "Add a note to the notebook")).unwrap();
    }
    assert_ne!(score(&hybrid), score(&index));
}
