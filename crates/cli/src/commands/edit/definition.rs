//! A server's definition from the arguments of `claude mcp add`.

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use serde_json::{Map, Value, json};

#[derive(clap::Args)]
pub struct Definition {
    /// How to reach it [default: http for a URL, else stdio]
    #[arg(long, short, value_enum)]
    transport: Option<Kind>,
    /// A variable for its process; may be repeated
    #[arg(long, short, value_name = "KEY=VALUE")]
    env: Vec<String>,
    /// A header for its requests; may be repeated
    #[arg(long, short = 'H', value_name = "NAME: VALUE")]
    header: Vec<String>,
    /// The OAuth client that is registered with it
    #[arg(long, value_name = "ID")]
    client_id: Option<String>,
    /// The port in that client's redirect address
    #[arg(long, value_name = "PORT")]
    callback_port: Option<u16>,
    /// List its tools up front, without a search
    #[arg(long)]
    always_load: bool,
    /// What to call it; its tools become NAME__tool
    pub name: String,
    /// Its command, its URL, or its definition as JSON
    #[arg(value_name = "COMMAND_OR_URL")]
    address: String,
    /// The command's arguments. Put -- before the command if any starts with -
    args: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Kind {
    Stdio,
    Http,
    Sse,
}

impl Definition {
    /// Errors never quote a value: it may be a key.
    pub fn to_json(&self) -> Result<Value> {
        ensure!(
            !self.name.trim().is_empty()
                && !self.name.contains(|c: char| c == '=' || c.is_control()),
            "that is no name for a server; each variable needs its own -e"
        );
        let is_url = self.address.contains("://");
        let mut definition =
            match self.transport.unwrap_or(if is_url { Kind::Http } else { Kind::Stdio }) {
                _ if self.address.trim_start().starts_with('{') => self.written()?,
                Kind::Stdio => self.local()?,
                kind => self.remote(kind)?,
            };
        if self.always_load {
            definition["alwaysLoad"] = true.into();
        }
        Ok(definition)
    }

    fn has_remote_flags(&self) -> bool {
        !self.header.is_empty() || self.client_id.is_some() || self.callback_port.is_some()
    }

    fn written(&self) -> Result<Value> {
        ensure!(
            self.args.is_empty()
                && self.env.is_empty()
                && self.transport.is_none()
                && !self.has_remote_flags(),
            "a definition in JSON takes no other arguments"
        );
        serde_json::from_str(&self.address).context("the definition is no valid JSON")
    }

    fn local(&self) -> Result<Value> {
        ensure!(!self.has_remote_flags(), "--header, --client-id and --callback-port need a URL");
        ensure!(
            !self.address.contains('=') || self.address.contains(['/', '\\']),
            "that is no command; each variable needs its own -e"
        );
        let env = pairs(&self.env, '=').context("write each variable as -e KEY=VALUE")?;
        let args = (!self.args.is_empty()).then_some(&self.args);
        Ok(json!({"command": self.address, "args": args, "env": env}))
    }

    fn remote(&self, kind: Kind) -> Result<Value> {
        ensure!(
            self.args.is_empty() && self.env.is_empty(),
            "a URL takes neither arguments nor -e"
        );
        let starts = |start: &&str| self.address.to_lowercase().starts_with(*start);
        ensure!(
            ["https://", "http://", "${"].iter().any(starts),
            "a URL starts with https:// or http://"
        );
        let headers = pairs(&self.header, ':').context("write each header as -H 'Name: value'")?;
        let oauth = (self.client_id.is_some() || self.callback_port.is_some())
            .then(|| json!({"clientId": self.client_id, "callbackPort": self.callback_port}));
        let kind = if kind == Kind::Sse { "sse" } else { "http" };
        Ok(json!({"type": kind, "url": self.address, "headers": headers, "oauth": oauth}))
    }
}

/// `Null` for no pairs, which is left out of the file.
fn pairs(texts: &[String], separator: char) -> Option<Value> {
    let pair = |text: &String| {
        let (key, value) = text.split_once(separator).filter(|(key, _)| !key.trim().is_empty())?;
        let value = if separator == ':' { value.trim() } else { value };
        Some((key.trim().to_owned(), value.into()))
    };
    let pairs: Map<_, _> = texts.iter().map(pair).collect::<Option<_>>()?;
    Some(if pairs.is_empty() { Value::Null } else { pairs.into() })
}
