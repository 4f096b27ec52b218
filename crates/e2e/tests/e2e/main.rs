//! Black-box tests of the `toolscout` binary, over stdio and the command line.

#![allow(clippy::unwrap_used)]

mod harness;

mod answers;
mod bad_client;
mod bad_server;
mod cache;
mod calls;
mod commands;
mod concurrency;
mod config;
mod consent;
mod cost;
mod deferral;
mod doctor;
mod edits;
mod environment;
mod eras;
mod eval;
mod fault_table;
mod http;
#[cfg(target_os = "linux")]
mod launcher;
mod lifecycle;
mod lint;
mod lists;
mod manual;
mod meaning;
mod names;
mod oauth;
mod offers;
mod overview;
mod permissions;
mod pins;
mod protocol;
mod proxy;
mod queries;
mod questions;
mod relay;
mod reload;
mod remote;
mod rmcp_client;
mod server_logs;
#[cfg(target_os = "linux")]
mod setup;
#[cfg(unix)]
mod shutdown;
#[cfg(target_os = "linux")]
mod soak;
mod startup;
#[cfg(target_os = "linux")]
mod stress;
mod tasks;
