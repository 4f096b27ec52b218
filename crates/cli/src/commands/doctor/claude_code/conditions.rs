//! Each condition under which Claude Code loads every tool up front.

use url::Url;
use wildmatch::WildMatch;

use super::settings::{Setting, Settings};
use super::version::Version;
use crate::commands::doctor::check::Check;

const ENABLE: &str = "ENABLE_TOOL_SEARCH";
const NO_BETAS: &str = "CLAUDE_CODE_DISABLE_EXPERIMENTAL_BETAS";
const BASE_URL: &str = "ANTHROPIC_BASE_URL";
const BEDROCK: &str = "CLAUDE_CODE_USE_BEDROCK";
const FOUNDRY: &str = "CLAUDE_CODE_USE_FOUNDRY";
const VERTEX: &str = "CLAUDE_CODE_USE_VERTEX";
const OFF: [&str; 5] = ["false", "0", "no", "off", "auto:100"];

const ON_FOR_VERTEX: Version = Version([2, 1, 221]);
const MANAGED_OVERRIDE: Version = Version([2, 1, 227]);
const ON_FOR_BASE_URLS: Version = Version([2, 1, 304]);
const FIRST_SEARCHING_MODELS: (u32, u32) = (4, 5);

const USE_GATEWAY: &str = "`toolscout setup` gives it a search that works anywhere";

pub struct Conditions<'a> {
    pub settings: &'a Settings<'a>,
    pub version: Option<Version>,
}

impl Conditions<'_> {
    pub fn checks(&self) -> Vec<Check> {
        let mut checks = vec![self.mode(), self.betas()];
        checks.extend(self.denials());
        checks.extend([self.model(), self.provider()]);
        checks
    }

    fn is_before(&self, version: Version) -> bool {
        self.version.is_some_and(|installed| installed < version)
    }

    fn cloud(&self) -> Option<Setting> {
        [BEDROCK, FOUNDRY, VERTEX].into_iter().find_map(|name| self.settings.switch(name))
    }

    fn mode(&self) -> Check {
        let Some(mode) = self.settings.variable(ENABLE) else {
            return Check::ok(ENABLE, format!("{ENABLE} is not set"));
        };
        let percent =
            mode.value.trim().strip_prefix("auto").map(|it| it.strip_prefix(':').unwrap_or("10"));
        let check = match percent {
            _ if mode.is_any_of(&OFF) => off(ENABLE, &mode.to_string(), mode.removal()),
            Some(percent) if percent != "0" => Check::warning(
                ENABLE,
                format!(
                    "Under {mode}, tool search is off until the tools fill {percent}% of the context"
                ),
                format!("to search always, {}", mode.removal()),
            ),
            _ => Check::ok(ENABLE, mode.to_string()),
        };
        check.from(mode.source())
    }

    fn betas(&self) -> Check {
        let Some(switch) = self.settings.switch(NO_BETAS) else {
            return Check::ok(NO_BETAS, format!("{NO_BETAS} is not on"));
        };
        let forced =
            self.settings.variable(ENABLE).filter(|it| it.is_managed() && it.is_any_of(&["force"]));
        let other_way = match (self.cloud(), forced) {
            (Some(cloud), _) => format!("nothing overrides it under {}", cloud.name),
            _ if self.is_before(MANAGED_OVERRIDE) => {
                format!(
                    "from version {MANAGED_OVERRIDE}, {ENABLE}=force in managed settings overrides it"
                )
            }
            (None, Some(forced)) => {
                return Check::ok(NO_BETAS, format!("{forced} overrides {switch}"))
                    .from(forced.source());
            }
            (None, None) => format!("only {ENABLE}=force in managed settings overrides it"),
        };
        off(NO_BETAS, &switch.to_string(), format!("{}; {other_way}", switch.removal()))
            .from(switch.source())
    }

    fn denials(&self) -> Vec<Check> {
        let denies = |rule: &Setting| {
            WildMatch::new(rule.value.trim_end_matches("(*)")).matches("ToolSearch")
        };
        let check = |rule: Setting| {
            let cause = format!(
                "the rule {:?} in permissions.deny, which takes ToolSearch away",
                rule.value
            );
            off(rule.name, &cause, rule.removal()).from(rule.source())
        };
        let checks: Vec<_> = self.settings.deny_rules().filter(denies).map(check).collect();
        if checks.is_empty() {
            vec![Check::ok("permissions.deny", "No rule denies ToolSearch")]
        } else {
            checks
        }
    }

    fn model(&self) -> Check {
        let Some(model) = self.settings.model() else {
            return Check::ok("model", "No setting names a model, and the default one can search");
        };
        let fix = format!("choose a model of Claude 4.5 or later; or {USE_GATEWAY}");
        let check = match generation(&model.value).filter(|&it| it < FIRST_SEARCHING_MODELS) {
            None => {
                Check::ok("model", format!("{model} is not among the models without tool search"))
            }
            Some((4, _)) if self.settings.switch(VERTEX).is_none() => Check::warning(
                "model",
                format!("{model} is older than the models that tool search is documented for"),
                fix,
            ),
            Some(_) => off("model", &format!("{model}, a model that does not support it"), fix),
        };
        check.from(model.source())
    }

    fn provider(&self) -> Check {
        let mode = self.settings.variable(ENABLE).filter(|mode| !mode.is_any_of(&OFF));
        let is_off_before = |version| self.is_before(version) && mode.is_none();
        let upgrade = |version| format!("upgrade to {version} or later, or set {ENABLE}=true");
        if let Some(cloud) = self.cloud() {
            let check = match cloud.name {
                FOUNDRY => Check::warning(
                    FOUNDRY,
                    format!(
                        "Under {cloud}, tool search is off if the Foundry deployment is hosted on Azure"
                    ),
                    format!("no setting overrides that; {USE_GATEWAY}"),
                ),
                VERTEX if is_off_before(ON_FOR_VERTEX) => {
                    off(VERTEX, &format!("{cloud} in this version"), upgrade(ON_FOR_VERTEX))
                }
                name => Check::ok(name, format!("{cloud} leaves tool search on")),
            };
            return check.from(cloud.source());
        }
        let Some(url) = self.settings.variable(BASE_URL) else {
            return Check::ok(BASE_URL, format!("{BASE_URL} is not set"));
        };
        // The rest of the address may hold a key.
        let host =
            Url::parse(url.value.trim()).ok().and_then(|url| url.host_str().map(String::from));
        let cause = format!("{BASE_URL}, which points at {}", host.as_deref().unwrap_or("no host"));
        let backend =
            "a backend that lacks tool search needs `toolscout proxy` or `toolscout setup`";
        let check = match host.as_deref() {
            Some("api.anthropic.com") => Check::ok(BASE_URL, format!("{BASE_URL} is Anthropic's")),
            _ if is_off_before(ON_FOR_BASE_URLS) => {
                off(BASE_URL, &cause, format!("{}; {backend}", upgrade(ON_FOR_BASE_URLS)))
            }
            _ if self.version.is_none() && mode.is_none() => Check::warning(
                BASE_URL,
                format!("Before version {ON_FOR_BASE_URLS}, tool search is off because of {cause}"),
                format!("{}; {backend}", upgrade(ON_FOR_BASE_URLS)),
            ),
            _ => Check::ok(BASE_URL, format!("Tool search stays on under {cause}; {backend}")),
        };
        check.from(url.source())
    }
}

fn off(check: &'static str, cause: &str, fix: String) -> Check {
    Check::problem(check, format!("Tool search is off because of {cause}"), fix)
}

/// `(3, 5)` of `claude-3-5-haiku-latest`, and `(4, 0)` of `us.anthropic.claude-opus-4-20250514-v1:0`.
fn generation(model: &str) -> Option<(u32, u32)> {
    let lower = model.to_lowercase();
    let words = lower.split_once("claude-")?.1.split(['-', '.', '@', '[']);
    let number = |word: &str| word.parse().ok().filter(|_| word.len() <= 2);
    let mut numbers = words.map(number).skip_while(Option::is_none);
    Some((numbers.next()??, numbers.next().flatten().unwrap_or(0)))
}
