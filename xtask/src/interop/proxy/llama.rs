//! How many prompt tokens a real backend evaluates over one conversation, in each `--load` mode.
//!
//! The model is too small to use tools. So the conversation is held with the scripted backend, and
//! the requests that the proxy sent there are then sent to `llama-server` byte for byte.

use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::PYTHON_SDKS;
use super::backend::Api;
use super::conversations::{Conversation, LONG};
use super::sdk::{Sdk, Search};
use crate::install::{Bundle, Registry};
use crate::sandbox::Sandbox;
use crate::service::Service;
use crate::supervised::output_of;
use crate::workspace::{Profile, root, run_step};
use crate::{gateway, namespace};

const MODEL: &str = "HuggingFaceTB/SmolLM2-135M-Instruct";
const LLAMA: Bundle =
    Bundle { name: "llama", registry: Registry::CondaForge, packages: &["llama.cpp=9222=cpu*"] };
const CONVERTER: Bundle = Bundle {
    name: "gguf",
    registry: Registry::PyPi,
    packages: &["gguf==0.19.0", "huggingface_hub==2.9.0", "safetensors==0.8.0"],
};
const TIME_TO_RUN: Duration = Duration::from_secs(3600);

pub fn run() -> Result<()> {
    namespace::go_offline_after(|| {
        [LLAMA, CONVERTER, PYTHON_SDKS].iter().try_for_each(Bundle::install)?;
        if !weights().exists() {
            let mut convert = Command::new(CONVERTER.program("python"));
            run_step(convert.arg(root().join("xtask/llama/convert.py")).arg(MODEL).arg(weights()))?;
        }
        Profile::Debug.build(&[gateway::PACKAGE])
    })?;
    let sdk = Sdk { api: Api::Chat, search: Search::None, is_streamed: false };
    println!("| `--load` | Requests | Last prompt | Tokens evaluated | Most after the first |");
    println!("|---|--:|--:|--:|--:|");
    let wrapped = measure(&Conversation::wrapped(sdk, LONG))?;
    let appended = measure(&Conversation::appended(sdk, LONG))?;
    ensure!(wrapped < appended, "wrap saved nothing");
    Ok(())
}

fn weights() -> PathBuf {
    CONVERTER.folder().join("model.gguf")
}

/// Prints a row, and returns the tokens evaluated.
fn measure(conversation: &Conversation) -> Result<u64> {
    let record = conversation.through_one_proxy()?;
    let sandbox = Sandbox::new()?;
    let server = start_server(&sandbox)?;
    let (mut evaluated, mut last_prompt) = (Vec::new(), 0);
    for exchange in &record.exchanges {
        let reply = server.explain(post(&sandbox, &server, &exchange.body))?;
        let count = |pointer| {
            reply.pointer(pointer).and_then(Value::as_u64).with_context(|| reply.to_string())
        };
        evaluated.push(count("/timings/prompt_n")?);
        last_prompt = count("/usage/prompt_tokens")?;
    }
    let (total, most) = (evaluated.iter().sum(), evaluated.iter().skip(1).max().unwrap_or(&0));
    let (load, requests) = (conversation.load, evaluated.len());
    println!("| `{load}` | {requests} | {last_prompt} | {total} | {most} |");
    Ok(total)
}

fn start_server(sandbox: &Sandbox) -> Result<Service> {
    let server = Service::on_free_port(|port| {
        let mut server = sandbox.command(LLAMA.program("llama-server"));
        server.arg("--model").arg(weights()).args(["--port", &port.to_string()]);
        // The model's own template leaves tools out.
        server.arg("--chat-template-file").arg(root().join("xtask/llama/chat.jinja"));
        server.args(["--jinja", "--parallel", "1", "--ctx-size", "8192", "--threads", "1"]);
        Ok(server)
    })?;
    server.allow(TIME_TO_RUN);
    Ok(server)
}

fn post(sandbox: &Sandbox, server: &Service, body: &str) -> Result<Value> {
    let mut curl = sandbox.command("curl");
    // The server answers 503 while it loads the model.
    curl.args(["--silent", "--show-error", "--fail", "--retry", "6", "--json"]);
    curl.arg(format!("@{}", sandbox.write("request.json", body)?.display()));
    Ok(output_of(curl.arg(server.url("/v1/chat/completions")))?.parse()?)
}
