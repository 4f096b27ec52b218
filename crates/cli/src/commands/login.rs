use std::io::BufRead;
use std::path::Path;
use std::process::{Command, ExitCode, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use tokio::sync::oneshot;
use toolscout_config::{Environment, Secrets, Transport};
use toolscout_oauth::Answer;

use crate::output::{complain, print_text};
use crate::sources::ConfigFlags;

/// Log in to a remote server
#[derive(clap::Args)]
#[command(after_help = "Example:\n  toolscout login -c .mcp.json linear")]
pub struct Login {
    #[command(flatten)]
    target: Target,
    /// Only print the address; open it anywhere, and paste the one you end up at
    #[arg(long)]
    no_browser: bool,
    /// How long to wait for your approval
    #[arg(long, value_name = "TIME", default_value = "5m", value_parser = humantime::parse_duration)]
    timeout: Duration,
}

/// The server whose login is meant.
#[derive(clap::Args)]
pub(super) struct Target {
    #[command(flatten)]
    config: ConfigFlags,
    /// The server's name in the config
    pub server: String,
}

impl Target {
    /// Its login, and what messages about it must not show.
    pub fn load(&self) -> Result<(toolscout_oauth::Login, Secrets)> {
        let (sources, name) = (self.config.load()?, &self.server);
        let config = &sources.config;
        let server = sources.server(name)?;
        match &server.transport {
            Ok(Transport::Remote(remote)) => Ok((
                toolscout_oauth::Login::new(&sources.folders.state, remote, &config.environment),
                server.secrets.clone(),
            )),
            Ok(Transport::Stdio(_)) => {
                bail!("{name} is a local server; only remote ones have a login")
            }
            Err(problem) => bail!("{name}: {problem}"),
        }
    }
}

impl Login {
    pub async fn run(self) -> Result<ExitCode> {
        let (login, secrets) = self.target.load()?;
        let name = &self.target.server;
        let failed = |error: toolscout_oauth::Error| {
            anyhow!("cannot log in to {name}: {}", secrets.redact(&error.to_string()))
        };
        let mut attempt = login.begin().await.map_err(failed)?;
        complain(format!("To log in to {name}, open this address:\n\n{}\n", attempt.url()));
        if !self.no_browser
            && let Err(error) = open_browser(attempt.url(), &Environment::of_process())
        {
            complain(format!("No browser was opened: {error:#}."));
        }
        complain("Waiting. If the browser is on another machine, paste the address it ends up at.");
        let answer = tokio::select! {
            answer = attempt.answer() => answer,
            Ok(answer) = pasted_answer() => answer,
            () = tokio::time::sleep(self.timeout) => {
                let waited = humantime::format_duration(self.timeout);
                bail!("cannot log in to {name}: no answer came within {waited} (--timeout)");
            }
        };
        let done = attempt.finish(answer).await.map_err(failed)?;
        let scopes = match done.scopes.join(" ") {
            scopes if scopes.is_empty() => scopes,
            scopes => format!(", asking for: {scopes}"),
        };
        print_text(format!("Logged in to {name} through {}{scopes}", done.issuer))?;
        print_text(format!("The login is kept in {}", done.place))?;
        Ok(ExitCode::SUCCESS)
    }
}

/// Fails if standard input ends first.
fn pasted_answer() -> oneshot::Receiver<Answer> {
    let (sender, receiver) = oneshot::channel();
    std::thread::spawn(move || {
        let lines = std::io::stdin().lock().split(b'\n').map_while(Result::ok);
        for line in lines.filter(|line| !line.trim_ascii().is_empty()) {
            match Answer::from_url(&String::from_utf8_lossy(&line)) {
                Some(answer) => return drop(sender.send(answer)),
                None => complain(
                    "That holds no code. Paste the whole address, from http://localhost on.",
                ),
            }
        }
    });
    receiver
}

/// The URL is always one argument, and never passes through a shell.
fn open_browser(url: &str, environment: &Environment) -> Result<()> {
    let has_display =
        ["DISPLAY", "WAYLAND_DISPLAY"].iter().any(|it| environment.non_empty(it).is_some());
    let words = match environment.non_empty("BROWSER") {
        Some(program) if Path::new(program).is_file() => vec![program],
        Some(line) => line.split_whitespace().collect(),
        None if cfg!(windows) => vec!["rundll32", "url.dll,FileProtocolHandler"],
        None if cfg!(target_os = "macos") => vec!["open"],
        None if has_display => vec!["xdg-open"],
        None => bail!("there is no display, and BROWSER is not set"),
    };
    let (program, arguments) = words.split_first().context("BROWSER is blank")?;
    let mut command = Command::new(program);
    command.args(arguments.iter().map(|&word| if word == "%s" { url } else { word }));
    if !arguments.contains(&"%s") {
        command.arg(url);
    }
    command.env_remove("MCP_CLIENT_SECRET");
    // It may outlive us, and must not hold our pipes open.
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    let mut browser = command.spawn().with_context(|| program.to_string())?;
    std::thread::spawn(move || browser.wait());
    Ok(())
}
