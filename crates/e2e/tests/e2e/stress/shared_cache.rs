//! Ten gateways rewrite one cached list, and are killed as they do.

use std::fs;
use std::thread;
use std::time::Duration;

use crate::harness::*;

const GATEWAYS: usize = 10;
const ROUNDS: usize = 3;

/// Each has its own length and text, so that a mix of two is neither.
fn version(number: usize) -> Vec<Value> {
    let text = format!("Version {number}. ").repeat(300);
    (0..20 + number).map(|n| tool(&format!("t{n}"), &text)).collect()
}

#[test]
fn killed_gateways_leave_a_list_that_the_next_one_reads() {
    let versions: Vec<_> = (0..=GATEWAYS).map(|number| json!(version(number))).collect();
    let (sandbox, notes) = Sandbox::with_notes(serving(version(0)));
    sandbox.warm_cache();
    let [path] = sandbox.cached_lists().try_into().expect("one cached list");
    let read = || {
        // The tools follow a checksum and a header.
        let stored = fs::read_to_string(&path).unwrap();
        let tools: Value = stored.split('\u{1e}').skip(2).map(parse).collect();
        versions.iter().position(|version| *version == tools).expect("one whole version")
    };
    for round in 0..ROUNDS {
        notes.rescript(serving(version(0)));
        thread::scope(|scope| {
            let gateways: Vec<_> = (1..=GATEWAYS)
                .map(|number| {
                    let (sandbox, dice) = (&sandbox, Dice::seeded(round * GATEWAYS + number));
                    scope.spawn(move || rewrite_until_killed(sandbox, number, dice))
                })
                .collect();
            while !gateways.iter().all(|gateway| gateway.is_finished()) {
                read();
            }
        });
        // With the server broken, the tools can come from the cache alone.
        notes.rescript(dying("the cache was not used"));
        let catalog = sandbox.run(&["catalog"]).expect_code(0).json();
        assert!(catalog["servers"][0]["tools"] == versions[read()]);
        notes.wait_for_stop();
    }
}

fn rewrite_until_killed(sandbox: &Sandbox, number: usize, mut dice: Dice) {
    let mut client = sandbox.connect();
    for _ in 0..=dice.below(3) {
        client.call("notes__t0", steps([Step::ReplaceTools(version(number))])).result();
    }
    thread::sleep(Duration::from_millis(dice.below(40) as u64));
    client.process.0.kill().unwrap();
}
