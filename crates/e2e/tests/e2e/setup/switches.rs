//! What is switched off in a client's window stays off.

use super::user::*;
use crate::harness::*;

const BOTH: &str = r#"{"mcpServers": {"notes": {NOTES}, "weather": {WEATHER}}}"#;
const CURSOR: &str = "home/.cursor/mcp.json";
const CURSOR_STORE: &str = "home/.config/Cursor/User/globalStorage/state.vscdb";

/// Returns the editor's connection, whose log alone holds the row for as long as it is open.
fn store(user: &User, relative: &str, key: &str, value: &str) -> rusqlite::Connection {
    user.write(relative, "");
    let database = rusqlite::Connection::open(user.sandbox.path(relative)).unwrap();
    database
        .execute_batch("PRAGMA journal_mode = WAL; CREATE TABLE ItemTable (key TEXT, value BLOB)")
        .unwrap();
    database.execute("INSERT INTO ItemTable VALUES (?, ?)", (key, value.as_bytes())).unwrap();
    database
}

#[test]
fn a_tool_that_is_off_in_cursor_is_denied() {
    let user = User::new();
    user.write(CURSOR, BOTH);
    let _open = store(&user, CURSOR_STORE, "any", r#"{"mcpDisabledTools": ["user-notes|add"]}"#);
    assert_eq!(user.stays(&[]).len(), 0);
    let mut client = user.connect(user.open(CURSOR).get(&["mcpServers", "toolscout"]));
    assert_mentions(&client.call("notes__add", json!({})).failure(), &["denied"]);
    assert_mentions(&client.call("notes__find", json!({})).failure(), &["ask the user"]);
}

#[test]
fn a_server_with_a_switch_off_stays() {
    let vs_code = ("home/.config/Code/User/mcp.json", &*BOTH.replace("mcpServers", "servers"));
    let desktop = ("home/.config/Claude/claude_desktop_config.json", BOTH);
    let (cursor, global) = ((CURSOR, BOTH), "home/.config/Code/User/globalStorage/state.vscdb");
    let workspace = "home/.config/Cursor/User/workspaceStorage/1/state.vscdb";
    for ((servers, definitions), file, key, value) in [
        (
            cursor,
            workspace,
            "cursor/disabledMcpServers",
            r#"["user-notes", "project-0-a-weather"]"#,
        ),
        (cursor, CURSOR_STORE, "cursor/disabledGlobalMcpServers", r#"["user-notes"]"#),
        (cursor, "home/.cursor/projects/a/mcp-disabled.json", "", r#"["notes"]"#),
        (
            ("work/.cursor/mcp.json", BOTH),
            workspace,
            "cursor/disabledMcpServers",
            r#"["project-0-work-notes", "user-weather"]"#,
        ),
        (
            vs_code,
            global,
            "mcp.enablement",
            r#"[["mcp.config.usrlocal.notes", false], ["mcp.config.usrlocal.weather", true]]"#,
        ),
        (
            vs_code,
            global,
            "chat/selectedTools",
            r#"{"toolEntries": [["mcp_own_name_add", false], ["mcp_weather_forecast", true]]}"#,
        ),
        (
            vs_code,
            global,
            "chat/selectedTools",
            r#"{"disabledTools": ["mcp_notes_find", "forecast"]}"#,
        ),
        (
            desktop,
            "home/.config/Claude/mcp-user-tool-toggles.json",
            "",
            r#"{"v": 3, "owners": {"a": ["local:notes:add"]}}"#,
        ),
    ] {
        let user = User::new();
        user.write(servers, definitions);
        user.write("home/.cursor/installed", "");
        user.write(file, value);
        let _open = (!key.is_empty()).then(|| store(&user, file, key, value));
        let stays = user.stays(&["--trust-project"]);
        assert_eq!(Vec::from_iter(stays.keys()), ["notes"], "{value}");
        assert_mentions(&stays["notes"], &["switched off"]);
    }
}

#[test]
fn switches_that_cannot_be_read_hold_every_server() {
    let user = User::new();
    user.write(CURSOR, BOTH);
    user.write(CURSOR_STORE, "no database");
    assert_mentions(&user.stays(&[])["weather"], &["cannot be read", "state.vscdb"]);
}
