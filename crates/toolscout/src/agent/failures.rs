//! What a backend's failure calls for, as Anthropic and OpenAI document it.

use std::time::{Duration, SystemTime};

use reqwest::header::HeaderMap;
use toolscout_llm::Failure;

const FIRST_DELAY: Duration = Duration::from_millis(500);
const LAST_DELAY: Duration = Duration::from_secs(30);

/// A backend that asks for a longer wait has a spent quota, which the caller should hear of now.
const MAX_ASKED_DELAY: Duration = Duration::from_secs(300);

/// The kinds of an error inside a stream that pass with time.
#[rustfmt::skip]
const PASSING: [&str; 8] = [
    "overloaded_error", "rate_limit_error", "api_error", "timeout_error", "server_error",
    "rate_limit_exceeded", "server_is_overloaded", "slow_down",
];

#[rustfmt::skip]
const TOO_LONG: [&str; 9] = [
    "prompt is too long", "context length", "context_length", "context window", "context size",
    "context limit", "max_model_len", "maximum model length", "maximum allowed length",
];

/// The `type` and the `code` of the backend's error.
fn kinds(failure: &Failure) -> Vec<String> {
    let error = failure.backend_error().unwrap_or_default();
    let kinds = ["type", "code"].into_iter().filter_map(|key| error.given(key));
    kinds.map(|kind| kind.text().trim_matches('"').to_owned()).collect()
}

fn is_passing(status: u16) -> bool {
    matches!(status, 408 | 409 | 429 | 500 | 502..=599)
}

pub(super) fn is_about_length(failure: &Failure) -> bool {
    let text = (failure.to_string() + &kinds(failure).concat()).to_lowercase();
    let status = failure.status().as_u16();
    status == 413 || status != 429 && TOO_LONG.iter().any(|words| text.contains(words))
}

/// Whether the backend may have failed at something in the request that it does not know.
pub(super) fn is_about_form(failure: &Failure) -> bool {
    let is_refusal = match failure {
        Failure::Refused(refusal) => matches!(refusal.status.as_u16(), 400 | 422 | 500 | 501),
        Failure::Reported(_) => delay_after(failure, 0).is_none(),
        Failure::Own { .. } => false,
    };
    is_refusal && !is_about_length(failure)
}

/// How long to wait after a failure that has been retried this often, if waiting can help.
pub(super) fn delay_after(failure: &Failure, retries: u32) -> Option<Duration> {
    let kinds = kinds(failure);
    let no_headers = HeaderMap::new();
    let headers =
        if let Failure::Refused(refusal) = failure { &refusal.headers } else { &no_headers };
    let may_pass = match (header(headers, "x-should-retry"), failure) {
        (Some(advice @ ("true" | "false")), _) => advice == "true",
        _ if kinds.iter().any(|kind| kind == "insufficient_quota") || is_about_length(failure) => {
            false
        }
        (_, Failure::Reported(_)) => kinds
            .iter()
            .any(|kind| PASSING.contains(&&**kind) || kind.parse().is_ok_and(is_passing)),
        _ => is_passing(failure.status().as_u16()),
    };
    let backoff = FIRST_DELAY.saturating_mul(2_u32.saturating_pow(retries)).min(LAST_DELAY);
    // Agents that failed together must not come back together.
    let backoff = backoff.mul_f64(1.0 - fastrand::f64() / 4.0);
    Some(asked_delay(headers).unwrap_or(backoff))
        .filter(|&delay| may_pass && delay <= MAX_ASKED_DELAY)
}

fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    Some(headers.get(name)?.to_str().ok()?.trim())
}

fn asked_delay(headers: &HeaderMap) -> Option<Duration> {
    let seconds = |name, per_second: f64| {
        Duration::try_from_secs_f64(header(headers, name)?.parse::<f64>().ok()? / per_second).ok()
    };
    let until_date = || {
        let date = httpdate::parse_http_date(header(headers, "retry-after")?).ok()?;
        date.duration_since(SystemTime::now()).ok()
    };
    seconds("retry-after-ms", 1000.0).or_else(|| seconds("retry-after", 1.0)).or_else(until_date)
}
