//! A client that stops reading slows only itself.

use super::MEMORY_CAP;
use super::gateway::Gateway;
use crate::harness::*;

/// More than the sockets between us can hold.
const LONG_RESULT: usize = 16 << 20;

#[test]
fn others_use_the_same_server_and_its_answer_waits_whole() {
    let (sandbox, _) = Sandbox::with_notes(notebook());
    let gateway = Gateway::start(&sandbox, MEMORY_CAP);
    for era in CLIENT_ERAS {
        let mut stalled = gateway.connect(era);
        let long = steps([Step::LongResult(LONG_RESULT)]);
        stalled.send("tools/call", call_params("notes__add", long));
        stalled.stream.get_ref().peek(&mut [0]).expect("the start of the answer");
        for mut other in CLIENT_ERAS.map(|era| gateway.connect(era)) {
            for call in 0..20 {
                let arguments = json!({"call": call});
                assert_eq!(
                    other.call("notes__add", arguments.clone()).echoed_arguments(),
                    arguments
                );
            }
        }
        assert_eq!(stalled.answer().text().len(), LONG_RESULT);
    }
}
