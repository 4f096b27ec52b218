//! Progress on standard error, where that is a terminal.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use futures_util::{StreamExt, stream};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use toolscout_engine::{Engine, Pace, Readiness};
use toolscout_search::tidy;
use toolscout_servers::Upstream;

use crate::output::complain;

/// Below this many texts, encoding is over before a line about it could be read.
const MANY_TEXTS: usize = 1000;
const REDRAW: Duration = Duration::from_millis(150);

/// One bar, which starts again for each step of the work. A log gets a line for each step.
pub struct Progress(ProgressBar);

impl Progress {
    pub fn new() -> Self {
        Self(ProgressBar::no_length().with_finish(ProgressFinish::AndClear))
    }

    pub fn download(&self, bytes: u64, of: u64) {
        if of > 1 << 20 {
            self.show("Downloading the model", "{bytes}/{total_bytes}", bytes, of);
        }
    }

    fn show(&self, step: &'static str, count: &str, done: u64, of: u64) {
        if self.0.message() != step {
            let template = format!("{{msg}} {{bar:30}} {count}, {{eta}} left");
            self.0.set_style(
                ProgressStyle::with_template(&template).unwrap_or_else(|_| self.0.style()),
            );
            self.0.set_length(of);
            self.0.set_message(step);
            self.0.reset();
            if self.0.is_hidden() {
                complain(format!("{step}…"));
            }
        }
        self.0.set_length(of);
        self.0.set_position(done);
    }
}

fn servers_bar(servers: usize) -> ProgressBar {
    let bar = ProgressBar::new(servers as u64).with_finish(ProgressFinish::AndClear);
    let template = "{spinner} Listing tools: {pos} of {len} servers done {wide_msg}";
    bar.set_style(ProgressStyle::with_template(template).unwrap_or_else(|_| bar.style()));
    bar
}

/// The answers in the order of `servers`. Only as many are asked at once as may start at once, or
/// the last would spend their time to start in the queue.
pub async fn ask_each<T>(
    engine: &Engine,
    servers: Vec<&Arc<Upstream>>,
    ask: impl AsyncFn(&Arc<Upstream>) -> T,
) -> Vec<T> {
    let bar = servers_bar(servers.len());
    if !servers.is_empty() && !bar.is_hidden() {
        bar.enable_steady_tick(REDRAW);
    }
    let asked = stream::iter(servers.into_iter().enumerate())
        .map(async |(at, server)| (at, ask(server).await))
        .buffer_unordered(engine.config().startup.parallel_starts);
    let answers: BTreeMap<_, _> = asked.inspect(|_| bar.inc(1)).collect().await;
    answers.into_values().collect()
}

/// Waits until every server has given a list or failed. A terminal is shown who is still missing.
pub async fn wait_for_lists(engine: &Engine) {
    let servers = engine.pool().servers();
    let bar = servers_bar(servers.len());
    let follow = async {
        loop {
            tokio::time::sleep(REDRAW).await;
            let missing = servers.iter().filter(|server| {
                let status = server.status();
                status.listed.is_none() && status.error.is_none()
            });
            let names: Vec<_> = missing.map(|server| server.config().name.as_str()).collect();
            bar.set_position((servers.len() - names.len()) as u64);
            bar.set_message(format!("(waiting for {})", tidy::one_line(&names.join(", "))));
        }
    };
    tokio::select! {
        () = engine.settle() => {}
        () = follow, if !bar.is_hidden() => {}
    }
}

/// Waits for every server's list and for the encoder, so that results are repeatable. Returns why
/// the chosen model cannot be used, if it cannot.
pub async fn get_ready(engine: &Engine) -> Option<String> {
    wait_for_lists(engine).await;
    let (mut readiness, progress) =
        (engine.readiness(&engine.snapshot(), Pace::Full), Progress::new());
    let settled = readiness.wait_for(|readiness| {
        match *readiness {
            Readiness::Downloading { bytes, of } => progress.download(bytes, of),
            Readiness::Encoding { texts, of } if of >= MANY_TEXTS => {
                progress.show("Indexing the tools", "{percent}%", texts as u64, of as u64);
            }
            _ => {}
        }
        readiness.is_settled()
    });
    match settled.await.as_deref() {
        Ok(Readiness::Lexical(why)) => why.clone(),
        _ => None,
    }
}
