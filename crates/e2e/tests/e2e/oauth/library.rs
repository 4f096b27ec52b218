//! A long-lived `Login`, while other processes log in and out.

use toolscout_config::{Environment, Remote};
use toolscout_oauth::Login;

use super::mock::{Mock, block_on, reply};
use super::user::*;
use crate::harness::*;

fn open(sandbox: &Sandbox, mock: &Mock) -> Login {
    let remote = Remote { url: mock.url(), ..Remote::default() };
    Login::new(&sandbox.path("toolscout/state"), &remote, &Environment::default())
}

fn token(login: &Login) -> Option<String> {
    block_on(login.token()).unwrap()
}

#[test]
fn it_follows_logins_refreshes_and_logouts_elsewhere() {
    let (sandbox, mock) = shop();
    let (ours, theirs) = (open(&sandbox, &mock), open(&sandbox, &mock));
    assert_eq!((ours.identity(), token(&ours)), (None, None));

    log_in(&sandbox);
    let (identity, first) = (ours.identity().unwrap(), token(&ours).unwrap());
    let second = block_on(theirs.renew(&first)).unwrap().unwrap();
    assert_ne!(first, second);
    assert_eq!(block_on(ours.renew(&first)).unwrap().unwrap(), second);
    assert_eq!((mock.refreshes(), &ours.identity().unwrap()), (1, &identity));

    log_in(&sandbox);
    assert_ne!(ours.identity().unwrap(), identity);
    assert_ne!(token(&ours).unwrap(), second);

    run(&sandbox, &["logout", "shop"], 0);
    assert_eq!((ours.identity(), token(&ours)), (None, None));
}

#[test]
fn a_refresh_outlives_its_caller() {
    let (sandbox, mock) = with_expired_token();
    let login = open(&sandbox, &mock);
    mock.state().holds_refreshes = true;
    block_on(async {
        let refresh_was_sent = async {
            while mock.refreshes() == 0 {
                tokio::time::sleep(POLL_INTERVAL).await;
            }
        };
        tokio::select! {
            _ = login.token() => panic!("the refresh was not held"),
            () = refresh_was_sent => mock.state().holds_refreshes = false,
        }
        let token = tokio::time::timeout(PATIENCE, login.token()).await;
        assert!(token.unwrap().unwrap().is_some());
    });
    assert_eq!(mock.refreshes(), 1);
}

#[test]
fn an_outage_is_an_error_and_keeps_the_login() {
    let (sandbox, mock) = with_expired_token();
    let login = open(&sandbox, &mock);
    mock.state().authority.next_token_answer = Some(reply(429, json!({})));
    assert_mentions(&block_on(login.token()).unwrap_err().to_string(), &["429"]);
    assert!(login.identity().is_some() && token(&login).is_some());
}

#[cfg(unix)]
#[test]
fn a_rotated_token_that_cannot_be_stored_stays_in_use() {
    let (sandbox, mock) = with_expired_token();
    let login = open(&sandbox, &mock);
    let file = files_with_tokens(&sandbox).remove(0);
    mock.state().holds_refreshes = true;
    let first = std::thread::scope(|scope| {
        let caller = scope.spawn(|| token(&login));
        wait_until("the refresh", || mock.refreshes() == 1);
        // A file cannot replace a folder, whoever runs the test.
        std::fs::remove_file(&file).unwrap();
        std::fs::create_dir(&file).unwrap();
        mock.state().holds_refreshes = false;
        caller.join().unwrap().unwrap()
    });
    assert_eq!(token(&login).unwrap(), first);
    let second = block_on(login.renew(&first)).unwrap().unwrap();
    assert!(mock.state().authority.access_tokens.contains_key(&second));
}
