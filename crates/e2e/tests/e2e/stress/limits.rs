//! Each limit, at its default, refuses by name in a process that has little memory.

use std::fs::File;
use std::io::{self, Read, Write};

use super::gateway::Gateway;
use super::{MEMORY_CAP, after};
use crate::harness::*;

const OVER_THE_CAP: u64 = 300 << 20;

/// Answers a list with the file `$0` as its tools and a new cursor, or none if `$1` is given.
const LISTER: &str = r#"tools=$(cat "$0")
while read -r line; do
  id=${line#*'"id":'}; id=${id%%,*}
  case $line in
    *'"initialize"'*) body='"result":{"protocolVersion":"2025-11-25","capabilities":{"tools":{}}}' ;;
    *'"tools/list"'*) body='"result":{"tools":'$tools',"nextCursor":'${1:-\"$id\"}'}' ;;
    *'"id":'*) body='"error":{"code":-32601,"message":"no such method"}' ;;
    *) continue ;;
  esac
  printf '{"jsonrpc":"2.0","id":%s,%s}\n' "$id" "$body"
done"#;

fn connect_capped(sandbox: &Sandbox) -> Client {
    let mut command = after(MEMORY_CAP, &sandbox.command(&["serve"]));
    command.stderr(File::create(sandbox.path("gateway.log")).unwrap());
    let mut client = Client::spawn(&mut command, Era::Legacy);
    client.open();
    client
}

fn with_lister(page: impl ToString, has_end: bool) -> Sandbox {
    let (mut sandbox, _) = Sandbox::with_notes(notebook());
    let page = sandbox.write("page", page);
    sandbox.define("big", "command", json!("/bin/sh"));
    sandbox.define("big", "args", json!(["-c", LISTER, page, if has_end { "null" } else { "" }]));
    sandbox
}

#[track_caller]
fn assert_list_refused(page: impl ToString, limit: &str) {
    let sandbox = with_lister(page, false);
    let mut client = connect_capped(&sandbox);
    assert_mentions(&client.call("big__t", json!({})).failure(), &["big", limit]);
    client.echo("notes__add");
}

#[test]
fn endless_pages() {
    assert_list_refused("[]", "limits.listPages");
}

#[test]
fn endless_tools() {
    assert_list_refused(json!(vec![json!({"name": "t"}); 1000]), "limits.tools");
}

#[test]
fn millions_of_tools_on_one_page() {
    assert_list_refused(format!("[{}0]", "0,".repeat(4_000_000)), "limits.tools");
}

#[test]
fn endless_large_pages() {
    assert_list_refused(json!([tool("t", &"x".repeat(1 << 20))]), "limits.messageBytes");
}

#[test]
fn a_deep_schema_from_a_server() {
    let schema = r#"{"properties":{"a":"#.repeat(20_000) + "{}" + &"}}".repeat(20_000);
    let sandbox = with_lister(format!(r#"[{{"name":"t","inputSchema":{schema}}}]"#), true);
    let mut client = connect_capped(&sandbox);
    assert!(client.search("select:big__t").hits().is_empty());
    assert_mentions(&sandbox.log(), &["big", "nesting"]);
    assert_eq!(client.search("keyword").hits(), ["notes__find"]);
}

#[test]
fn a_deep_message_from_a_client() {
    let sandbox = Sandbox::new();
    let mut client = connect_capped(&sandbox);
    let id = client.send_raw("ping", "[".repeat(1 << 20) + &"]".repeat(1 << 20));
    assert_mentions(&client.response(id).raw, &["limits.nesting"]);
    assert_eq!(client.list().tool_names(), OWN_TOOLS);
}

#[test]
fn a_huge_message_from_a_client() {
    let sandbox = Sandbox::new();
    let mut client = connect_capped(&sandbox);
    let start = br#"{"jsonrpc":"2.0","id":1,"method":"ping","params":{"text":""#;
    let mut message = start.chain(io::repeat(b'x').take(OVER_THE_CAP));
    io::copy(&mut message, client.process.0.stdin.as_mut().unwrap()).unwrap();
    client.send_line(r#""}}"#);
    assert_mentions(&client.response(1).raw, &["limits.messageBytes"]);
    assert_eq!(client.list().tool_names(), OWN_TOOLS);
}

#[test]
fn a_huge_request_body() {
    let (sandbox, _) = Sandbox::with_notes(notebook());
    let gateway = Gateway::start(&sandbox, MEMORY_CAP);
    let mut client = gateway.connect(Era::Legacy);
    let head = client.head("", OVER_THE_CAP as usize);
    let stream = client.stream.get_mut();
    stream.write_all(head.as_bytes()).unwrap();
    io::copy(&mut io::repeat(b' ').take(OVER_THE_CAP), stream).expect_err("it stops reading");
    assert_mentions(&client.messages()[0].raw, &["limits.messageBytes"]);
    gateway.connect(Era::Modern).call("notes__add", json!({})).echo();
}
