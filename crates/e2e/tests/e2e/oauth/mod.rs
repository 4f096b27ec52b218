//! `login` and `logout`, and calls to a server that needs them.

mod authority;
mod calls;
mod clients;
mod library;
mod login;
mod mock;
mod refresh;
mod refusals;
mod resource;
#[cfg(target_os = "linux")]
mod setup;
mod user;
