//! Two gateways that share nothing but a config and a token take turns behind nginx.

use std::collections::BTreeSet;
use std::fs;

use anyhow::{Context, Result, ensure};
use serde_json::json;

use super::MODERN;
use super::front::Front;
use super::tour::Sdk;
use super::upstream::{self, Everything, Transport};
use crate::sandbox::{SYSTEM_PATH, Sandbox};
use crate::service::Service;

/// Asks for a name, then for a colour: three requests, each needing the state of the last.
const ASKING_TOOL: &str = "test_input_required_result_multi_round";
const ACCESS_LOG: &str = "access.log";

pub fn run() -> Result<()> {
    let sandbox = Sandbox::new()?;
    let everything = Everything::start(&sandbox, Transport::Stdio)?;
    let servers =
        json!({"everything": everything.definition, "fixture": upstream::fixture(MODERN)});
    let [first, second] = [Front::with_token(&servers)?, Front::with_token(&servers)?];
    let replicas = [first.service.address(), second.service.address()];

    let nginx = start_nginx(&sandbox, &replicas).context("this case needs nginx")?;
    let report = Sdk::Python.tour(&nginx.url("/mcp"), MODERN, ASKING_TOOL);
    let report = first.service.explain(second.service.explain(nginx.explain(report)))?;
    let answers = report["elicitation"]["content"].to_string();
    ensure!(answers.contains("my color"), "the second answer was lost: {answers}");
    drop(nginx);

    let log = fs::read_to_string(sandbox.path(ACCESS_LOG))?;
    let rounds = log.lines().filter(|request| request.contains(ASKING_TOOL));
    let served_by: BTreeSet<_> = rounds.filter_map(|round| round.split_once(" 200 ")).collect();
    for replica in &replicas {
        let served = served_by.iter().any(|(address, _)| address == replica);
        ensure!(served, "{replica} served no round of the elicitation:\n{log}");
    }
    Ok(())
}

fn start_nginx(sandbox: &Sandbox, [first, second]: &[String; 2]) -> Result<Service> {
    Service::on_free_port(|port| {
        // Only root obeys `user`, and in a user namespace there is no one else to become.
        let config = format!(
            "daemon off;
            master_process off;
            user root root;
            pid nginx.pid;
            events {{}}
            http {{
                client_body_temp_path tmp;
                proxy_temp_path tmp;
                fastcgi_temp_path tmp;
                uwsgi_temp_path tmp;
                scgi_temp_path tmp;
                log_format served '$upstream_addr $status $request_body';
                access_log {ACCESS_LOG} served;
                upstream replicas {{ server {first}; server {second}; }}
                server {{
                    listen 127.0.0.1:{port};
                    location / {{
                        proxy_pass http://replicas;
                        proxy_http_version 1.1;
                        proxy_set_header Host $http_host;
                        proxy_next_upstream off;
                    }}
                }}
            }}"
        );
        let mut nginx = sandbox.command("nginx");
        nginx.env("PATH", format!("{SYSTEM_PATH}:/usr/sbin"));
        nginx.args(["-e", "stderr", "-g", "error_log stderr;", "-p"]).arg(sandbox.path(""));
        nginx.arg("-c").arg(sandbox.write("nginx.conf", config)?);
        Ok(nginx)
    })
}
