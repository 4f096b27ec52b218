//! Prompts, resources, completion and subscriptions.

use crate::harness::*;

const TODAY: &str = "note://today";
const UPDATED: &str = "notifications/resources/updated";

/// Signs its answers with `name`.
fn library(name: &str, era: Era) -> Script {
    Script {
        era,
        instructions: Some(name.into()),
        prompts: vec![json!({"name": "review"})],
        resources: vec![json!({"uri": TODAY, "name": "today"})],
        templates: vec![json!({"uriTemplate": format!("{name}://{{day}}"), "name": "day"})],
        ..notebook()
    }
}

#[track_caller]
fn listed(client: &mut Client, kind: &str, key: &str) -> Vec<String> {
    column(&client.request(&format!("{kind}/list"), json!({})).result()[kind], key)
}

#[track_caller]
fn read(client: &mut Client, uri: &str) -> Value {
    client.request("resources/read", json!({"uri": uri})).result()["contents"][0].clone()
}

#[test]
fn lists_come_from_the_cache_and_start_no_server() {
    let (sandbox, notes) = Sandbox::with_notes(library("notes", Era::Legacy));
    sandbox.warm_cache();
    let starts = notes.starts();
    for era in CLIENT_ERAS {
        let mut client = sandbox.connect_as(era);
        assert_eq!(listed(&mut client, "prompts", "name"), ["notes__review"]);
        assert_eq!(listed(&mut client, "resources", "uri"), [TODAY]);
        let templates = client.request("resources/templates/list", json!({}));
        assert_eq!(templates.result()["resourceTemplates"][0]["uriTemplate"], "notes://{day}");
        settle();
    }
    assert_eq!(notes.starts(), starts);
}

#[test]
fn clashing_names_each_lead_to_their_own_server() {
    for (client_era, era) in ERA_PAIRS {
        let mut sandbox = Sandbox::new();
        let [_, second] = ["first", "second"].map(|name| {
            let fixture = sandbox.add(name, library(name, era));
            sandbox.define(name, "prefix", json!(false));
            fixture
        });
        let mut client = sandbox.connect_as(client_era);
        assert_eq!(listed(&mut client, "prompts", "name"), ["review", "second__review"]);
        let uris = listed(&mut client, "resources", "uri");
        assert_eq!(uris[0], TODAY);
        for (server, prompt, uri) in
            [("first", "review", &uris[0]), ("second", "second__review", &uris[1])]
        {
            let got = client.request("prompts/get", json!({"name": prompt}));
            assert_eq!(got.result()["description"], server);
            assert_eq!(read(&mut client, uri), json!({"uri": uri, "text": server}));
            assert_eq!(read(&mut client, &format!("{server}://monday"))["text"], server);
            let reference = json!({"type": "ref/prompt", "name": prompt});
            let completed = client.request("completion/complete", json!({"ref": reference}));
            assert_eq!(completed.result()["completion"]["values"], json!([server]));
        }
        assert_eq!(second.received("prompts/get")[0]["params"]["name"], "review");
        assert_eq!(second.received("resources/read")[0]["params"]["uri"], TODAY);
        let unknown = client.request("prompts/get", json!({"name": "absent"}));
        assert_eq!(unknown.error_code(), INVALID_PARAMS);
    }
}

#[test]
fn an_unprefixed_server_keeps_its_tools_names_and_shadows_nobody() {
    let mut sandbox = Sandbox::new();
    let plain = sandbox.add("plain", serving([tool("add", "Add up"), tool("call_tool", "Dial")]));
    sandbox.define("plain", "prefix", json!(false));
    sandbox.define("plain", "alwaysLoad", json!(true));
    let notes = sandbox.add("notes", notebook());
    let mut client = sandbox.connect();
    let names = client.list().tool_names();
    assert!(names.contains(&"add".into()), "{names:?}");
    assert_eq!(names.iter().filter(|name| *name == "call_tool").count(), 1, "{names:?}");
    assert_eq!(client.call_listed("add", json!({})).echo().folder, plain.folder.0);
    assert_eq!(client.echo("notes__add").folder, notes.folder.0);
    assert_eq!(client.echo("plain__call_tool").tool, "call_tool");
}

#[test]
fn a_subscription_crosses_eras_outlives_a_crash_and_ends() {
    for (client_era, era) in ERA_PAIRS {
        let (sandbox, notes) = Sandbox::with_notes(library("notes", era));
        let mut client = sandbox.connect_as(client_era);
        let listener = (client_era == Era::Modern).then(|| {
            let filter = json!({"resourceSubscriptions": [TODAY]});
            let id = client.send("subscriptions/listen", json!({"notifications": filter}));
            let granted = client.notification("notifications/subscriptions/acknowledged");
            assert_eq!(granted["notifications"], filter);
            id
        });
        if listener.is_none() {
            client.request("resources/subscribe", json!({"uri": TODAY})).result();
        }
        let subscriptions = || {
            let all =
                [notes.received("resources/subscribe"), notes.received("subscriptions/listen")];
            all.concat().iter().filter(|request| request.to_string().contains(TODAY)).count()
        };
        let touch = steps([Step::Touch(TODAY.into())]);
        for count in [1, 2] {
            wait_until("the subscription", || subscriptions() == count);
            client.call("notes__add", touch.clone()).echo();
            let update = client.notification(UPDATED);
            assert_eq!(update["uri"], TODAY);
            assert_eq!(update["_meta"][SUBSCRIPTION_KEY], json!(listener));
            if count == 1 {
                client.call("notes__add", steps([Step::Exit(1)])).failure();
            }
        }
        match listener {
            Some(id) => client.cancel(id),
            None => drop(client.request("resources/unsubscribe", json!({"uri": TODAY}))),
        }
        let end =
            if era == Era::Legacy { "resources/unsubscribe" } else { "notifications/cancelled" };
        notes.wait_to_receive(end);
        client.call("notes__add", touch).echo();
        assert!(!client.has_unread(UPDATED));
    }
}

#[test]
fn a_subscription_that_a_modern_server_does_not_grant_fails() {
    let (sandbox, _) = Sandbox::with_notes(library("notes", Era::Modern));
    let refusal =
        sandbox.connect().request("resources/subscribe", json!({"uri": "notes://monday"}));
    assert_mentions(&refusal.json["error"].to_string(), &["notes", "no subscription"]);
}
