//! The library's agent and toolbox, and `toolscout ask`, before the same scripted backend.

mod ask;
mod context;
mod failures;
mod interruptions;
mod permissions;
mod startup;
mod task;
mod toolbox;

use std::sync::{Arc, Mutex};

use tempfile::TempDir;
use toolscout::{Agent, Error, Load, McpServer, Message as Event, Options, Query, Tool, query};

use super::*;

const KEY: &str = "the-backends-key";

/// A backend, and a home that is not this machine's.
struct Lab {
    backend: Backend,
    home: TempDir,
    /// The name and the input of each in-process call.
    ran: Arc<Mutex<Vec<String>>>,
}

/// All that a query gave.
#[derive(Debug)]
struct Log {
    events: Vec<Event>,
    end: Result<toolscout::Answer, Error>,
}

impl Lab {
    fn new() -> Self {
        Self { backend: Backend::start(), home: tempfile::tempdir().unwrap(), ran: Arc::default() }
    }

    fn model(&self, api: Api) -> toolscout::Backend {
        toolscout::Backend::new(self.backend.url(), "model").key(KEY).api(match api {
            Api::Messages => toolscout::Api::Messages,
            Api::Responses => toolscout::Api::Responses,
            Api::Chat => toolscout::Api::Chat,
        })
    }

    fn options(&self, api: Api) -> Options {
        self.options_for(self.model(api))
    }

    fn options_for(&self, model: toolscout::Backend) -> Options {
        let options = Options::new(model).env_clear().env("TOOLSCOUT_HOME", self.home.path());
        options
            .search_model("none")
            .config_json(json!({"toolscout": {"searchWaitMs": FOREVER_MS}}).to_string())
    }

    fn server(&self, script: Script) -> (McpServer, Fixture) {
        let folder = tempfile::tempdir_in(self.home.path()).unwrap().keep();
        let fixture = Fixture::new(folder.join("fixture"), &script);
        (McpServer::stdio(FIXTURE, [fixture.folder.0.to_str().unwrap()]), fixture)
    }

    /// A tool of the server `own` that notes its call, and answers with `result`.
    fn tool(&self, name: &'static str, description: &str, result: &str) -> Tool {
        let (ran, result) = (self.ran.clone(), result.to_owned());
        let function = move |input: Box<serde_json::value::RawValue>| {
            ran.lock().unwrap().push(format!("{name} {input}"));
            std::future::ready(Ok(result.clone()))
        };
        Tool::from_definition(toolscout::Definition::new(name, description).server("own"), function)
    }

    fn ran(&self) -> Vec<String> {
        self.ran.lock().unwrap().clone()
    }

    /// Runs a query in which the model gives these `replies`, all of them.
    async fn play<const N: usize>(&self, options: Options, replies: [Vec<Piece>; N]) -> Log {
        self.backend.script(replies);
        let log = Log::of(query("Do the task.", options)).await;
        assert_eq!(self.backend.unplayed(), 0, "{log:#?}");
        log
    }
}

impl Log {
    async fn of(mut query: Query<'_>) -> Self {
        let mut events = Vec::new();
        let end = loop {
            match next(&mut query).await {
                Ok(Event::Answer(answer)) => break Ok(answer),
                Ok(event) => events.push(event),
                Err(error) => break Err(error),
            }
        };
        assert!(query.next().await.is_none());
        Self { events, end }
    }

    #[track_caller]
    fn answer(&self) -> &str {
        &self.end.as_ref().unwrap().text
    }

    fn searches(&self) -> Vec<&Vec<String>> {
        self.pick(
            |event| if let Event::Search { loaded, .. } = event { Some(loaded) } else { None },
        )
    }

    fn outputs(&self) -> Vec<&toolscout::Output> {
        self.pick(
            |event| if let Event::ToolResult { output, .. } = event { Some(output) } else { None },
        )
    }

    fn count(&self, is_counted: impl Fn(&Event) -> bool) -> usize {
        self.events.iter().filter(|event| is_counted(event)).count()
    }

    fn pick<'a, T>(&'a self, read: impl Fn(&'a Event) -> Option<T>) -> Vec<T> {
        self.events.iter().filter_map(read).collect()
    }
}

async fn next(query: &mut Query<'_>) -> Result<Event, Error> {
    tokio::time::timeout(3 * PATIENCE, query.next()).await.unwrap().unwrap()
}

/// Lets the runtime work meanwhile.
async fn until(what: &str, condition: impl Fn() -> bool) {
    let polling = async {
        while !condition() {
            tokio::time::sleep(POLL_INTERVAL).await;
        }
    };
    assert!(tokio::time::timeout(PATIENCE, polling).await.is_ok(), "gave up waiting for {what}");
}

fn done() -> Vec<Piece> {
    vec![say("Done.")]
}

/// About `tokens` tokens, by any count.
fn filler(tokens: usize) -> String {
    "the ".repeat(tokens)
}
