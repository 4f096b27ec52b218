//! `setup` and a server whose login only the client holds.

use std::fs;

use super::user::*;
use crate::harness::*;

#[test]
fn setup_offers_a_login_and_moves_the_server_once_it_lists() {
    let (mut sandbox, mock) = shop();
    // With a gateway in place, the login is the last question.
    let notes = Fixture::new(sandbox.path("notes"), &notebook());
    let notes = json!({"command": FIXTURE, "args": [notes.folder.0]});
    let shop = json!({"type": "http", "url": mock.url()});
    let file =
        sandbox.write("home/.claude.json", json!({"mcpServers": {"shop": shop, "notes": notes}}));
    assert_mentions(&run(&sandbox, &["setup", "--yes"], 0), &["stays", "toolscout login shop"]);
    assert_eq!(parse(&fs::read_to_string(&file).unwrap())["mcpServers"]["shop"], shop);

    let (browser, address) = (sandbox.path("browser.sh"), sandbox.path("address"));
    sandbox.write("browser.sh", format!("echo \"$1\" > {}", address.display()));
    sandbox.env("BROWSER", format!("/bin/sh {}", browser.display()));
    let approval = std::thread::spawn(move || {
        let read = || fs::read_to_string(&address).ok().filter(|line| line.ends_with('\n'));
        visit(&visit(wait_for("the browser", read).trim()).1.unwrap())
    });
    let (has_succeeded, shown) = sandbox.run_in_terminal(&["setup"], "y\ny\n");
    assert!(has_succeeded, "{shown}");
    assert_mentions(&shown, &["Logged in to shop", "Moved 1 server"]);
    assert_eq!(approval.join().unwrap().0, 200);
    assert_omits(&fs::read_to_string(&file).unwrap(), &[&mock.url()]);
}
