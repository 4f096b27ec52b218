//! The gateway as an MCP server, in both eras.

use crate::harness::*;

#[test]
fn initialize_agrees_on_a_legacy_revision() {
    let sandbox = Sandbox::new();
    let negotiate = |version| sandbox.serve(Era::Legacy, &[]).initialize(version);
    for version in ["2024-11-05", "2025-03-26", "2025-06-18", LEGACY_VERSION] {
        let result = negotiate(version);
        assert_eq!(result["protocolVersion"], version);
        assert_eq!(result["serverInfo"]["name"], "toolscout");
        assert_eq!(result["capabilities"]["tools"]["listChanged"], true);
    }
    assert_eq!(negotiate("1999-01-01")["protocolVersion"], LEGACY_VERSION);
}

#[test]
fn discover_describes_the_gateway() {
    let sandbox = Sandbox::new();
    let result = sandbox.serve(Era::Modern, &[]).open();
    assert!(result["supportedVersions"].as_array().unwrap().contains(&json!(MODERN_VERSION)));
    assert!(result["capabilities"]["tools"].is_object());
    assert_eq!(result["_meta"][SERVER_INFO_KEY]["name"], "toolscout");
    assert_mentions(result["instructions"].as_str().unwrap(), &["search_tools"]);
}

#[test]
fn modern_results_carry_their_type_and_cache_hints() {
    let (sandbox, _) = Sandbox::with_notes(notebook());
    let mut client = sandbox.serve(Era::Modern, &[]);
    // Listing comes first because discovery is optional.
    for result in [client.list().result().clone(), client.open()] {
        assert_eq!(result["resultType"], "complete");
        assert!(result["ttlMs"].is_u64(), "{result}");
        assert!(matches!(result["cacheScope"].as_str(), Some("public" | "private")), "{result}");
    }
    for reply in [
        client.call_listed("search_tools", json!({"query": "note"})),
        client.call("notes__add", json!({})),
        client.call("notes__unknown", json!({})),
        client.call("notes__add", steps([Step::RawResult("{ }".into())])),
    ] {
        assert_eq!(reply.result()["resultType"], "complete", "{}", reply.raw);
    }
}

#[test]
fn modern_requests_need_a_version_and_capabilities() {
    let sandbox = Sandbox::new();
    let mut client = sandbox.connect_as(Era::Modern);
    for meta in [json!({VERSION_KEY: MODERN_VERSION}), json!({CAPABILITIES_KEY: {}})] {
        let id = client.send_raw("tools/list", json!({"_meta": meta}));
        assert_eq!(client.response(id).error_code(), INVALID_PARAMS, "{meta}");
    }
}

#[test]
fn an_unsupported_version_is_refused_with_the_supported_ones() {
    let sandbox = Sandbox::new();
    let mut client = sandbox.serve(Era::Modern, &[]);
    let meta = json!({VERSION_KEY: "2099-01-01", CAPABILITIES_KEY: {}});
    let id = client.send_raw("server/discover", json!({"_meta": meta}));
    let reply = client.response(id);
    assert_eq!(reply.error_code(), UNSUPPORTED_VERSION);
    let data = &reply.json["error"]["data"];
    assert_eq!(data["requested"], "2099-01-01");
    assert_mentions(&data["supported"].to_string(), &[MODERN_VERSION]);
}

#[test]
fn the_list_is_three_annotated_tools() {
    let (sandbox, _) = Sandbox::with_notes(notebook());
    sandbox.warm_cache();
    for era in CLIENT_ERAS {
        let list = sandbox.connect_as(era).list();
        assert_eq!(list.tool_names(), OWN_TOOLS);
        let call_inputs = ["name", "arguments"];
        for (name, inputs, read_only) in [
            ("search_tools", ["query", "max_results"], true),
            ("call_read_tool", call_inputs, true),
            ("call_tool", call_inputs, false),
        ] {
            let tool = list.tool(name);
            assert_eq!(tool["_meta"][ALWAYS_LOAD], true);
            assert_eq!(tool["annotations"]["readOnlyHint"] == true, read_only, "{tool}");
            assert_eq!(tool["inputSchema"]["required"][0], inputs[0]);
            assert!(tool["inputSchema"]["properties"][inputs[1]].is_object(), "{tool}");
        }
        assert_eq!(list.tool("call_tool")["annotations"]["destructiveHint"], true);
    }
}

#[test]
fn the_call_tools_carry_the_largest_result_size() {
    const KEY: &str = "anthropic/maxResultSizeChars";
    let sized = |name, size| tool(name, "Export").with("_meta", json!({KEY: size}));
    let tools = [sized("small", 90_000), sized("large", 400_000), sized("medium", 200_000)];
    let (sandbox, _) = Sandbox::with_notes(serving(tools));
    sandbox.warm_cache();
    let list = sandbox.connect().list();
    for name in ["call_tool", "call_read_tool"] {
        assert_eq!(list.tool(name)["_meta"][KEY], 400_000);
    }
}

#[test]
fn the_list_does_not_depend_on_searches_or_calls() {
    for era in CLIENT_ERAS {
        let (sandbox, _) = Sandbox::with_notes(notebook());
        let mut client = sandbox.connect_as(era);
        let before = client.list();
        assert_eq!(client.search("select:notes__add").hits(), ["notes__add"]);
        client.echo("notes__add");
        assert_eq!(client.list().result(), before.result());
        client.assert_quiet();
    }
}

#[test]
fn request_ids_come_back_unchanged() {
    let sandbox = Sandbox::new();
    let mut client = sandbox.connect();
    for id in ["0", "-1", r#""7""#, r#""""#, r#""ид""#, "9007199254740993"] {
        client.send_line(format!(r#"{{"jsonrpc":"2.0","id":{id},"method":"ping"}}"#));
        let reply = client.receive("a response", |_| true);
        assert_eq!(reply.json["id"], parse(id));
        assert_eq!(reply.result(), &json!({}));
    }
}

#[test]
fn unknown_requests_are_refused_and_unknown_notifications_ignored() {
    let sandbox = Sandbox::new();
    for era in CLIENT_ERAS {
        let mut client = sandbox.connect_as(era);
        client.notify("notifications/unheard_of", json!({}));
        assert_eq!(client.request("unheard/of", json!({})).error_code(), METHOD_NOT_FOUND);
        assert_eq!(client.call_listed("unheard_of", json!({})).error_code(), INVALID_PARAMS);
        client.assert_quiet();
    }
}
