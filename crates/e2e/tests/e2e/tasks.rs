//! Calls that go on as tasks.

use crate::harness::*;

const EXTENSION: &str = "io.modelcontextprotocol/tasks";

#[test]
fn two_servers_tasks_with_one_id_stay_apart() {
    for era in CLIENT_ERAS {
        let task = json!({"taskId": "1", "status": "working"});
        let ((key, details), created, id_at) = match era {
            Era::Legacy => (("tasks", json!({})), json!({"task": task}), "/task/taskId"),
            _ => (
                ("extensions", json!({EXTENSION: {}})),
                task.with("resultType", json!("task")),
                "/taskId",
            ),
        };
        let mut sandbox = Sandbox::new();
        let servers = ["first", "second"].map(|name| {
            let capabilities = [(key.into(), details.clone())].into();
            let script =
                Script { era, capabilities, instructions: Some(name.into()), ..notebook() };
            (name, sandbox.add(name, script))
        });
        sandbox.warm_cache();
        let mut client = sandbox.serve(era, &[]);
        client.capabilities = json!({key: details});
        assert!(client.open()["capabilities"][key].is_object());
        let ids = servers.each_ref().map(|(name, _)| {
            let call =
                call_params(&format!("{name}__add"), steps([Step::RawResult(created.to_string())]));
            let started = client.request("tools/call", call.with("task", json!({"ttl": 60_000})));
            started.result().pointer(id_at).unwrap().clone()
        });
        for ((name, server), id) in servers.iter().zip(ids) {
            for method in ["tasks/get", "tasks/cancel"] {
                let state = client.request(method, json!({"taskId": id}));
                assert_eq!(state.result()["statusMessage"], *name);
                assert_eq!(state.result()["taskId"], id);
                assert_eq!(server.wait_to_receive(method)["params"]["taskId"], "1");
            }
            let call = &server.received("tools/call")[0]["params"];
            match era {
                Era::Legacy => assert_eq!(call["task"]["ttl"], 60_000),
                _ => assert_eq!(call["_meta"][CAPABILITIES_KEY][key], details),
            }
        }
        assert_eq!(
            client.request("tasks/get", json!({"taskId": "2"})).error_code(),
            INVALID_PARAMS
        );
    }
}
