//! The model proxy and LiteLLM relay the same requests to the same backend.

mod backend;
mod dialect;

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde_json::json;

use self::backend::Backend;
pub use self::dialect::Dialect;
use self::dialect::{CLOSING_WORDS, KEY};
use super::figures::{Column, DIRECT, Figures, OURS, Part, milliseconds};
use super::http::Connection;
use super::plan::{Plan, Row};
use super::usage::Usage;
use super::workload::{Size, Workloads};
use crate::install::{Bundle, Registry};
use crate::sandbox::Sandbox;
use crate::service::Service;

pub const LITELLM: &str = "LiteLLM";

const PEER: Bundle =
    Bundle { name: "litellm", registry: Registry::PyPi, packages: &["litellm[proxy]==1.108.36"] };

/// The rows of time and of memory for a history, and its number of calls.
pub const HISTORIES: [([&str; 2], usize); 2] = [
    (["After 500 calls, first byte, ms", "After 500 calls, peak memory, MB"], 500),
    (["After 5,000 calls, first byte, ms", "After 5,000 calls, peak memory, MB"], 5000),
];

const MOST_REQUESTS: usize = 40;
const TIME_TO_RUN: Duration = Duration::from_secs(1800);

pub fn bundle(plan: &Plan) -> Option<Bundle> {
    plan.fully_wants(&[Row::Proxy]).then_some(PEER)
}

pub fn first_byte(dialect: Dialect) -> String {
    format!("{dialect:?}, first byte, ms")
}

/// A way to the backend.
struct Route<'a> {
    name: &'static str,
    backend: &'a Backend,
    relay: Option<(Service, Sandbox)>,
}

pub fn measure(plan: &Plan, workloads: &Workloads, figures: &mut Figures) -> Result<()> {
    if !plan.wants(&[Row::Proxy, Row::Scale]) {
        return Ok(());
    }
    let backend = Backend::start()?;
    let route = |name| Route::new(name, &backend, plan);
    // It takes many seconds to start, so one serves all sizes, the smallest first.
    let (direct, peer) = (route(DIRECT)?, bundle(plan).map(|_| route(LITELLM)).transpose()?);
    let sizes = [Size::Small, Size::Medium, Size::Large];
    for workload in workloads.of(&sizes).filter(|_| plan.wants(&[Row::Proxy])) {
        eprintln!("Proxy, {}", workload.title);
        let (ours, table) = (route(OURS)?, (Part::Proxy, workload.size));
        let routes: Vec<_> = [&direct, &ours].into_iter().chain(&peer).collect();
        for dialect in Dialect::ALL {
            let body = dialect.request(&workload.catalog, 0)?;
            let rounds = if workload.size == Size::Medium { plan.rounds } else { 2 };
            for (round, route) in plan.turns(&routes).filter(|(round, _)| *round < rounds) {
                let column = &mut figures.column(table, route.name);
                // The first request to a relay leaves it with the catalog, or with its code loaded.
                if round == 0 {
                    let first = route.ask(&mut route.connect()?, dialect, &body)?;
                    let is_new = dialect == Dialect::ALL[0] && route.name != LITELLM;
                    column.add("First request, first byte, ms", is_new.then_some(first));
                }
                let cpu = route.repeat(plan, dialect, &body, &first_byte(dialect), column)?;
                column.add(&format!("{dialect:?}, CPU ms"), cpu);
            }
        }
        for route in routes {
            route
                .usage()
                .inspect(|usage| usage.note_memory(&mut figures.column(table, route.name)));
        }
    }
    for workload in workloads.of(&[Size::Small]).filter(|_| plan.wants(&[Row::Scale])) {
        for ([time_row, memory_row], calls) in
            HISTORIES.into_iter().take(1 + usize::from(plan.is_full))
        {
            let (ours, dialect) = (route(OURS)?, Dialect::Messages);
            let body = dialect.request(&workload.catalog, calls)?;
            for (_, route) in plan.turns(&[&direct, &ours]) {
                let column = &mut figures.column((Part::Proxy, workload.size), route.name);
                route.repeat(plan, dialect, &body, time_row, column)?;
                column.add(memory_row, route.usage().and_then(Usage::peak));
            }
        }
    }
    Ok(())
}

impl<'a> Route<'a> {
    fn new(name: &'static str, backend: &'a Backend, plan: &Plan) -> Result<Self> {
        if name == DIRECT {
            return Ok(Self { name, backend, relay: None });
        }
        let (sandbox, url) = (Sandbox::new()?, format!("http://127.0.0.1:{}", backend.port));
        let service = Service::on_free_port(|port| {
            if name == OURS {
                let mut command = sandbox.command(plan.profile.binary("toolscout"));
                command.args(["proxy", "--model", "none", "--backend", &url, "--listen"]);
                command
                    .arg(format!("127.0.0.1:{port}"))
                    .env("TOOLSCOUT_HOME", sandbox.path("toolscout"));
                return Ok(command);
            }
            let models = Dialect::ALL.map(|dialect| {
                let (provider, base) = match dialect {
                    Dialect::Messages => ("anthropic", url.clone()),
                    _ => ("openai", format!("{url}/v1")),
                };
                let model = format!("{provider}/{}", dialect.model());
                let settings = json!({"model": model, "api_base": base, "api_key": KEY});
                json!({"model_name": dialect.model(), "litellm_params": settings})
            });
            let config = json!({"model_list": models, "general_settings": {"master_key": KEY}});
            let mut command = sandbox.command(PEER.program("litellm"));
            command.arg("--config").arg(sandbox.write("litellm.yaml", config.to_string())?);
            command.args(["--host", "127.0.0.1", "--port", &port.to_string()]);
            command.env("LITELLM_LOCAL_MODEL_COST_MAP", "True");
            Ok(command)
        })?;
        service.allow(TIME_TO_RUN);
        Ok(Self { name, backend, relay: Some((service, sandbox)) })
    }

    fn usage(&self) -> Option<Usage> {
        self.relay.as_ref().map(|(service, _)| Usage(service.process.child.id()))
    }

    fn connect(&self) -> Result<Connection> {
        Connection::open(self.relay.as_ref().map_or(self.backend.port, |(service, _)| service.port))
    }

    /// The time to the first byte of the response's body.
    fn ask(&self, connection: &mut Connection, dialect: Dialect, body: &str) -> Result<f64> {
        let headers = format!("authorization: Bearer {KEY}\r\nanthropic-version: 2023-06-01\r\n");
        let sent = connection.post(dialect.path(), &headers, body)?;
        let response =
            connection.response().with_context(|| format!("{} on {dialect:?}", self.name))?;
        let text = String::from_utf8_lossy(&response.body);
        ensure!(text.contains(CLOSING_WORDS), "{} lost the reply:\n{text:.2000}", self.name);
        let seen = self.backend.take_request().context("the backend was not asked")?;
        let is_whole = seen > body.len() * 9 / 10;
        // With 50 tools the proxy may rightly defer nothing, and most of a long request is history.
        let must_shrink = body.len() > 100_000 && !body.contains("tool_result");
        let is_right = if self.name == OURS { !(must_shrink && is_whole) } else { is_whole };
        ensure!(is_right, "{} sent {seen} bytes for {}", self.name, body.len());
        Ok(milliseconds(response.first_byte - sent))
    }

    /// Notes the times in `row`, and returns the relay's CPU time for each request.
    fn repeat(
        &self,
        plan: &Plan,
        dialect: Dialect,
        body: &str,
        row: &str,
        column: &mut Column<'_>,
    ) -> Result<Option<f64>> {
        let mut connection = self.connect()?;
        let mut requests =
            || plan.repeat(MOST_REQUESTS, |_| self.ask(&mut connection, dialect, body));
        let (times, cpu) = match self.usage() {
            Some(usage) => usage.during(requests)?,
            None => (requests()?, None),
        };
        column.add(row, times);
        Ok(cpu)
    }
}
