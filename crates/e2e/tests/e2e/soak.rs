//! Many clients of one gateway, whose servers are killed at random.

use std::collections::HashSet;
use std::thread;

use rustix::process::{Pid, Signal, kill_process};

use crate::harness::*;
use crate::stress::gateway::Gateway;
use crate::stress::usage;

const SERVERS: usize = 4;
const CLIENTS: usize = 50;
const ROUNDS: usize = 10;
const CALLS_IN_A_TURN: usize = 200;
const CALLS: usize = ROUNDS * CLIENTS * CALLS_IN_A_TURN;
const CALLS_TO_A_KILL: usize = 1000;

/// From the second round to the last, so about 40 bytes a call.
const ALLOWED_GROWTH_KIB: u64 = 3 << 10;

#[derive(Default)]
struct Tally {
    answered: Vec<usize>,
    kills: usize,
}

#[test]
#[ignore = "makes 100,000 calls"]
fn each_call_gets_its_own_answer_and_nothing_leaks() {
    let mut sandbox = Sandbox::new();
    let servers: [_; SERVERS] = std::array::from_fn(|n| {
        sandbox.add(&format!("s{n}"), Script { era: CLIENT_ERAS[n % 2], ..notebook() })
    });
    let mut gateway = Gateway::start(&sandbox, "");
    let pid = gateway.pid();
    let held = || (usage::descriptors(pid), usage::children(pid).len());
    let mut caretaker = gateway.connect(Era::Modern);
    let mut revive_all = || {
        for name in (0..SERVERS).map(|n| format!("s{n}__add")) {
            wait_until(&name, || caretaker.call(&name, json!({})).result()["isError"] != true);
        }
        settle();
    };
    revive_all();
    wait_until("the watch on the config, which opens late", || usage::watches_files(pid));
    let at_first = held();

    let (mut answered, mut kills, mut memory) = (Vec::new(), 0, Vec::new());
    for round in 0..ROUNDS {
        thread::scope(|scope| {
            let (gateway, servers) = (&gateway, &servers);
            let turns = round * CLIENTS..(round + 1) * CLIENTS;
            let clients: Vec<_> =
                turns.map(|turn| scope.spawn(move || take_turn(gateway, servers, turn))).collect();
            for tally in clients.into_iter().map(|client| client.join().unwrap()) {
                answered.extend(tally.answered);
                kills += tally.kills;
            }
        });
        memory.push(usage::memory_kib(pid));
    }
    revive_all();
    let failed = CALLS - answered.len();
    println!("{CALLS} calls, {kills} kills, {failed} failed; KiB after each round: {memory:?}");
    println!("descriptors and children: {at_first:?}, then {:?}", held());

    assert!(kills > 0 && failed > 0, "no kill hit a call");
    assert!(failed <= kills * CLIENTS, "a kill cost more than the calls in flight");
    let ran = calls_that_ran(&servers);
    assert!(answered.iter().all(|call| ran.contains(call)));
    assert!(memory[ROUNDS - 1] <= memory[1] + ALLOWED_GROWTH_KIB, "memory grows");
    wait_until("as few descriptors and children as at first", || {
        let now = held();
        now.0 <= at_first.0 && now.1 <= at_first.1
    });

    let children = usage::children(pid);
    kill_process(Pid::from_child(&gateway.process.0), Signal::TERM).unwrap();
    assert!(gateway.process.wait_for_exit().success());
    wait_until("its children to end", || !children.iter().any(|&child| usage::is_alive(child)));
    assert!(!servers.iter().any(Fixture::is_running));
}

/// All clients use the same request ids, so only the number in a call's arguments tells it apart.
fn take_turn(gateway: &Gateway, servers: &[Fixture], turn: usize) -> Tally {
    let mut client = gateway.connect(CLIENT_ERAS[turn % 2]);
    let (mut dice, mut tally) = (Dice::seeded(turn), Tally::default());
    for call in turn * CALLS_IN_A_TURN..(turn + 1) * CALLS_IN_A_TURN {
        let (n, is_fatal) = (dice.below(SERVERS), dice.below(CALLS_TO_A_KILL) == 0);
        let mut params = call_params(&format!("s{n}__add"), json!({"call": call}));
        // Progress turns the response into a stream.
        if dice.below(10) == 0 {
            params["arguments"]["arguments"]["steps"] = json!([Step::Progress(1)]);
            params["_meta"] = json!({"progressToken": 1});
        }
        client.send("tools/call", params);
        let answer = client.answer();
        if answer.result()["isError"] == true {
            assert_mentions(&answer.failure(), &[&format!("s{n}")]);
            continue;
        }
        let echo = answer.echo();
        assert_eq!(echo.folder, servers[n].folder.0);
        assert_eq!(parse(&echo.request)["params"]["arguments"]["call"], call);
        tally.answered.push(call);
        if is_fatal && servers[n].folder.is_running(echo.pid) {
            let victim = Pid::from_raw(echo.pid as i32).unwrap();
            tally.kills += usize::from(kill_process(victim, Signal::KILL).is_ok());
        }
    }
    tally
}

/// A kill can cut a line of a server's log short, so this looks for the numbers alone.
fn calls_that_ran(servers: &[Fixture]) -> HashSet<usize> {
    let mut ran = HashSet::new();
    for server in servers {
        let log = std::fs::read_to_string(server.folder.0.join("log.jsonl")).unwrap();
        for rest in log.split(r#"\"call\":"#).skip(1) {
            let number = rest.split([',', '}']).next().unwrap().parse().ok();
            assert!(number.is_none_or(|call| ran.insert(call)), "call {number:?} ran twice");
        }
    }
    ran
}
