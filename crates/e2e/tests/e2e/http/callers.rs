//! Several callers of one gateway.

use super::*;

const ONE: &str = "fake-token-one";
const TWO: &str = "fake-token-two";

fn serve_two(sandbox: &mut Sandbox) -> Service {
    sandbox.env("FIRST_CALLER", ONE);
    sandbox.setting("http", json!({"tokens": {"one": "${FIRST_CALLER}", "two": TWO}}));
    sandbox.serve_http("0", &[])
}

fn confirm() -> Step {
    Step::Ask("elicitation/create".into(), json!({"message": "Sure?"}))
}

#[test]
fn named_tokens_get_their_own_processes_and_lists_unless_shared() {
    let (mut sandbox, _) = Sandbox::with_notes(notebook());
    sandbox.add("weather", forecaster());
    sandbox.define("weather", "shared", json!(true));
    let service = serve_two(&mut sandbox);
    let [one, two] = [ONE, TWO].map(|token| service.client(Era::Modern, token));
    assert_ne!(one.echo("notes__add").pid, two.echo("notes__add").pid);
    assert_eq!(one.echo("notes__add").pid, service.client(Era::Legacy, ONE).echo("notes__add").pid);
    assert_eq!(one.echo("weather__forecast").pid, two.echo("weather__forecast").pid);

    let change = Step::ReplaceTools(vec![tool("diary", "Open the private diary")]);
    one.call("notes__add", steps([change])).message().echo();
    let search = json!({"name": "search_tools", "arguments": {"query": "private diary"}});
    let finds = |client: &HttpClient| {
        client.send("tools/call", search.clone()).message().text().contains("notes__diary")
    };
    wait_until("the new tool", || finds(&one));
    assert!(!finds(&two));
}

#[test]
fn a_session_is_no_use_with_another_token() {
    let (mut sandbox, _) = Sandbox::with_notes(notebook());
    let service = serve_two(&mut sandbox);
    let client = service.client(Era::Legacy, ONE);
    assert_eq!(client.with("authorization", &format!("Bearer {TWO}")).status(), 404);
    assert_eq!(client.status(), 200);
    assert_eq!(client.fetch("DELETE /mcp", "").status(), 200);
    assert_eq!(client.status(), 404);
}

#[test]
fn no_token_reaches_a_local_server() {
    let (mut sandbox, _) = Sandbox::with_notes(notebook());
    sandbox.env("TOOLSCOUT_TOKEN", TOKEN);
    let service = serve_two(&mut sandbox);
    for token in [TOKEN, ONE] {
        let seen = service.client(Era::Modern, token).call("notes__add", json!({})).message();
        assert!(seen.echo().env.contains_key("HOME"));
        assert_omits(&seen.raw, &[TOKEN, ONE, TWO]);
    }
}

#[test]
fn a_question_goes_to_the_client_that_caused_it() {
    let (_sandbox, _, service) = serving_notes(notebook());
    let [asked, other] = [(); 2].map(|()| service.client(Era::Legacy, TOKEN));
    let mut reply = asked.call("notes__add", steps([confirm()]));
    let question = reply.message().json;
    assert_eq!(question["params"]["message"], "Sure?");
    for (client, action) in [(other, "decline"), (asked, "accept")] {
        let answer = json!({"jsonrpc": "2.0", "id": question["id"], "result": {"action": action}});
        assert_eq!(client.fetch("POST /mcp", &answer.to_string()).status(), 202);
    }
    assert_eq!(parse(&reply.message().text())["result"]["action"], "accept");
}

#[test]
fn a_question_that_two_clients_could_have_caused_is_refused() {
    for era in CLIENT_ERAS {
        let (_sandbox, notes, service) = serving_notes(notebook());
        let mut bystander =
            service.client(era, TOKEN).call("notes__find", steps([Step::AwaitGate]));
        notes.wait_to_receive("tools/call");
        let seen = service.client(era, TOKEN).call("notes__add", steps([confirm()])).message();
        assert_mentions(&parse(&seen.text())["error"].to_string(), &["single client"]);
        notes.open_gate();
        assert_eq!(bystander.message().echo().tool, "find");
    }
}

#[test]
fn the_question_of_a_cancelled_call_goes_to_no_other_client() {
    let (_sandbox, notes, service) = serving_notes(notebook());
    let client = service.client(Era::Modern, TOKEN);
    let abandoned = client.call("notes__add", steps([Step::Meet(2), confirm()]));
    notes.wait_to_receive("tools/call");
    drop(abandoned);
    notes.wait_to_receive("notifications/cancelled");
    let mut bystander = client.call("notes__find", steps([Step::Meet(2), Step::AwaitGate]));
    wait_until("the refusal", || notes.messages().any(|message| message["error"].is_object()));
    notes.open_gate();
    assert_eq!(bystander.message().echo().tool, "find");
}
