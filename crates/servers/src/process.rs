//! A stdio server's process, wired to a connection.

use std::cmp::Ordering;
use std::collections::VecDeque;
use std::io::ErrorKind;
use std::process::Stdio;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use tokio::io::AsyncRead;
use tokio::process::{Child, Command};
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;
use toolscout_config::{Config, Launch, ServerConfig};
use toolscout_mcp::{Connection, Frame, Frames, Message, Outbox, Owner};
use toolscout_search::tidy;

use crate::Log;
use crate::signal::Family;

/// Clients give us about half a second before they kill us, so SIGTERM must go out sooner.
const END_OF_INPUT_GRACE: Duration = Duration::from_millis(300);
const TERMINATE_GRACE: Duration = Duration::from_secs(1);

/// How long the last output of a server that has ended may take to arrive.
const DRAIN_TIME: Duration = Duration::from_millis(200);

const KEPT_STDERR_LINES: usize = 8;
const KEPT_LINE_CHARS: usize = 300;
const LOGGED_LINE_CHARS: usize = 2000;
const MAX_STDERR_LINE_BYTES: usize = 64 << 10;
const LOGGED_LINES_PER_SECOND: usize = 1000;
const NOISE_WARNINGS: usize = 10;
const MESSAGE_STARTS_TRIED: usize = 16;

pub(crate) struct Process {
    pub connection: Arc<Connection>,
    /// Cancelled once the server can answer nothing more.
    pub output_ended: CancellationToken,
    child: Child,
    family: Family,
    stderr: Arc<Mutex<VecDeque<String>>>,
    stderr_ended: CancellationToken,
    _pumps: [AbortOnDropHandle<()>; 3],
}

impl Process {
    pub fn spawn(
        config: &Config,
        server: &Arc<ServerConfig>,
        launch: &Launch,
        owner: impl Owner + 'static,
        log: Log,
    ) -> Result<Self, String> {
        let variables = || {
            let own = launch.env.iter().map(|(name, value)| (name.as_ref(), value.as_ref()));
            config.inherited_by(server).chain(own)
        };
        let not_found = || format!("the command {} was not found", launch.command);
        let mut command = match cfg!(windows) {
            true => Command::new(crate::program::find(launch, variables()).ok_or_else(not_found)?),
            false => Command::new(&launch.command),
        };
        command.args(&launch.args).env_clear().envs(variables());
        command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .kill_on_drop(true);
        if let Some(folder) = &launch.cwd {
            if !folder.is_dir() {
                return Err(format!("its cwd {} is no folder", folder.display()));
            }
            command.current_dir(folder);
        }
        Family::prepare(&mut command);
        let mut child = command.spawn().map_err(|error| match error.kind() {
            ErrorKind::NotFound => not_found(),
            _ => format!("cannot run {}: {error}", launch.command),
        })?;
        let (Some(stdin), Some(stdout), Some(errors)) =
            (child.stdin.take(), child.stdout.take(), child.stderr.take())
        else {
            return Err("its standard streams could not be opened".into());
        };

        let (outbox, outgoing) = Outbox::new();
        let connection = Connection::new(outbox, owner);
        let stderr = Arc::<Mutex<VecDeque<String>>>::default();
        let (output_ended, stderr_ended) = (CancellationToken::new(), CancellationToken::new());
        let messages = Frames::new(stdout, config.settings.limits.message_bytes);
        let input_broke = output_ended.clone();
        let pumps = [
            tokio::spawn(async move {
                if outgoing.write_lines(stdin).await.is_err() {
                    // What it has already written may still answer a call.
                    sleep(DRAIN_TIME).await;
                    input_broke.cancel();
                }
            }),
            tokio::spawn(read_messages(
                messages,
                connection.clone(),
                server.clone(),
                output_ended.clone(),
            )),
            tokio::spawn(read_stderr(
                errors,
                stderr.clone(),
                server.clone(),
                log,
                stderr_ended.clone(),
            )),
        ];
        tracing::debug!("{}: started", server.name);
        let (family, _pumps) = (Family::of(&child), pumps.map(AbortOnDropHandle::new));
        Ok(Self { connection, output_ended, child, family, stderr, stderr_ended, _pumps })
    }

    /// Waits until the server exits or closes its output.
    pub async fn ended(&mut self) {
        tokio::select! {
            _ = self.child.wait() => {}
            () = self.output_ended.cancelled() => {}
        }
    }

    /// Says how a server that has [`ended`](Self::ended) did so.
    pub async fn cause_of_end(&mut self) -> String {
        let drained = async {
            tokio::join!(
                self.child.wait(),
                self.output_ended.cancelled(),
                self.stderr_ended.cancelled()
            )
        };
        timeout(DRAIN_TIME, drained).await.ok();
        let how = match self.child.try_wait() {
            Ok(Some(status)) => format!("it exited ({status})"),
            _ => "it closed its output".to_owned(),
        };
        self.with_last_words(how)
    }

    pub fn with_last_words(&self, problem: String) -> String {
        let mut lines = self.stderr.lock().unwrap_or_else(PoisonError::into_inner);
        if lines.is_empty() {
            return problem;
        }
        format!(
            "{problem}; its last output:\n{}",
            tidy::indented(&lines.make_contiguous().join("\n")).trim_end()
        )
    }

    /// Ends its input, then asks, then forces.
    pub async fn stop(&mut self, reason: &str) {
        self.connection.close(reason);
        timeout(END_OF_INPUT_GRACE, self.child.wait()).await.ok();
        if self.family.terminate() {
            let all_gone = async {
                self.child.wait().await.ok();
                while self.family.is_alive() {
                    sleep(Duration::from_millis(10)).await;
                }
            };
            if timeout(TERMINATE_GRACE, all_gone).await.is_err() {
                self.family.kill();
                timeout(DRAIN_TIME, self.child.wait()).await.ok();
            }
        }
    }
}

/// A server's own words, made safe to log and to show. Secrets go first: a cut could halve one.
fn quotable(line: &str, server: &ServerConfig) -> String {
    let plain = anstream::adapter::strip_str(line).to_string();
    shortened(&server.secrets.redact(&plain), LOGGED_LINE_CHARS)
}

fn shortened(line: &str, chars: usize) -> String {
    let start = tidy::cut(line, chars);
    tidy::one_line(start) + if start.len() < line.len() { "…" } else { "" }
}

async fn read_messages(
    mut frames: Frames<impl AsyncRead + Unpin>,
    connection: Arc<Connection>,
    server: Arc<ServerConfig>,
    ended: CancellationToken,
) {
    let _ended = ended.drop_guard();
    let mut noise = 0;
    while let Ok(Some(frame)) = frames.next().await {
        let line = match frame {
            // `from_utf8` is several times faster on the valid text that nearly every line is.
            Frame::Line(line) => {
                str::from_utf8(line).map_or_else(|_| String::from_utf8_lossy(line), Into::into)
            }
            Frame::Oversized(outline) => {
                let why = "it is larger than limits.messageBytes";
                if !connection.receive_unreadable(&outline, why) {
                    tracing::warn!("{}: skipped a line on stdout: {why}", server.name);
                }
                continue;
            }
        };
        if let Some(skipped) = receive(&connection, &line) {
            noise += 1;
            if noise <= NOISE_WARNINGS {
                let skipped = quotable(skipped, &server);
                tracing::warn!("{}: skipped noise on stdout: {skipped}", server.name);
            }
        }
    }
}

/// Returns what was noise. A print with no line break of its own runs into the message after it.
fn receive<'a>(connection: &Arc<Connection>, line: &'a str) -> Option<&'a str> {
    if line.starts_with('{') && connection.receive(line, None) {
        return None;
    }
    let mut starts =
        line.match_indices("{\"").map(|(at, _)| at).filter(|&at| at > 0).take(MESSAGE_STARTS_TRIED);
    let start = starts
        .find(|&at| Message::parse(&line[at..]).is_ok() && connection.receive(&line[at..], None));
    Some(&line[..start.unwrap_or(line.len())])
}

async fn read_stderr(
    stderr: impl AsyncRead + Unpin,
    kept: Arc<Mutex<VecDeque<String>>>,
    server: Arc<ServerConfig>,
    log: Log,
    ended: CancellationToken,
) {
    let _ended = ended.drop_guard();
    let (mut second, mut logged) = (std::time::Instant::now(), 0);
    let mut frames = Frames::new(stderr, MAX_STDERR_LINE_BYTES);
    while let Ok(Some(frame)) = frames.next().await {
        let Frame::Line(line) = frame else { continue };
        let line = quotable(&String::from_utf8_lossy(line), &server);
        tracing::info!("{}: {line}", server.name);
        if second.elapsed() > Duration::from_secs(1) {
            (second, logged) = (std::time::Instant::now(), 0);
        }
        logged += 1;
        match logged.cmp(&LOGGED_LINES_PER_SECOND) {
            Ordering::Less => log.add(&line),
            Ordering::Equal => log.add("toolscout: the rest of this second's output is left out"),
            Ordering::Greater => {}
        }
        // Stack frames would crowd out the line that says what went wrong.
        if !line.starts_with("at ") {
            let mut kept = kept.lock().unwrap_or_else(PoisonError::into_inner);
            if kept.len() == KEPT_STDERR_LINES {
                kept.pop_front();
            }
            kept.push_back(shortened(&line, KEPT_LINE_CHARS));
        }
    }
}
