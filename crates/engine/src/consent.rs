//! The one place that decides whether a call may go to its server, asking the user if it must.

use std::collections::VecDeque;
use std::sync::{MutexGuard, PoisonError};

use toolscout_config::Permission;
use toolscout_json::{Object, ObjectWriter, Raw};
use toolscout_mcp::Caller;
use toolscout_search::{CALL_READ_TOOL, CALL_TOOL, Entry, inputs, tidy};

use crate::search::off_thread;
use crate::{Boxed, Call, CallError, Engine};

const SHOWN_ARGUMENT_CHARS: usize = 8000;
const SHOWN_ARGUMENTS: usize = 100;
const MAX_CONTINUATIONS: usize = 256;

const ALWAYS_FIELD: &str =
    r#"{"always":{"type":"boolean","title":"Always allow this tool","default":false}}"#;

/// What the user is asked about a call.
pub struct Question {
    pub text: String,
    pub offers_always: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Consent {
    No,
    Once,
    Always,
}

/// A call that waits for an [`Approver`].
pub struct Approval<'a> {
    pub entry: &'a Entry,
    pub arguments: Raw<'a>,
    /// What a person would be asked.
    pub question: String,
    /// Whether the config or the tool's server wants a person asked.
    pub needs_person: bool,
}

pub trait Approver: Sync {
    /// An error is the reason that the model is given.
    fn approve<'a>(&'a self, approval: Approval<'a>) -> Boxed<'a, Result<(), String>>;
}

impl Engine {
    /// The checks that need no one's answer. Returns whether the user must be asked too.
    pub(crate) fn admit(
        &self,
        entry: &Entry,
        call: &Call<'_>,
        arguments: Raw<'_>,
    ) -> Result<bool, CallError> {
        let (name, server, tool) = (entry.name(), &entry.server().name, entry.tool());
        let unless_named =
            if call.approver.is_some() { Permission::Ask } else { Permission::Allow };
        let permission = self.config().settings.permissions.at_most(entry.into(), unless_named);
        if permission == Permission::Deny {
            return Err(CallError::Failed(format!(
                "{name} is denied by the user's toolscout config."
            )));
        }
        if call.read_only && !entry.policy().read_only {
            let why = match self
                .upstream(server)
                .is_some_and(|upstream| upstream.trust().doubts(tool))
            {
                true => format!(
                    "newly claims to be read-only, which is not believed until the user runs `{}`",
                    self.config().command_line("approve", server)
                ),
                false => "is not known to be read-only".into(),
            };
            return Err(CallError::Failed(format!(
                "{name} {why}, so {CALL_READ_TOOL} did not run it. Use {CALL_TOOL}."
            )));
        }
        inputs::check(entry, arguments).map_err(CallError::Failed)?;
        // What the user once told another program does not bind an approver.
        let is_allowed_always = || {
            call.approver.is_none()
                && self.upstream(server).is_some_and(|upstream| upstream.always_allows(tool.name()))
        };
        Ok(tool.requires_interaction() || (permission == Permission::Ask && !is_allowed_always()))
    }

    pub(crate) async fn get_consent(
        &self,
        entry: &Entry,
        call: &Call<'_>,
        arguments: Raw<'_>,
    ) -> Result<(), CallError> {
        if self.take_continuation(entry, arguments, call.params.given("requestState")) {
            return Ok(());
        }
        let (name, question) = (entry.name(), question(entry, arguments));
        let offers_always = question.offers_always;
        if let Some(approver) = call.approver {
            let needs_person = !offers_always
                || self.config().settings.permissions.of(entry.into()) == Permission::Ask;
            let approval = Approval { entry, arguments, question: question.text, needs_person };
            let refusal = |why| CallError::Failed(format!("{name} was not run: {why}"));
            return approver.approve(approval).await.map_err(refusal);
        }
        let consent = match (&call.caller, call.ask_here) {
            (_, Some(ask)) => off_thread(move || ask(&question)).await,
            (Some(caller), _) => elicit(caller.as_ref(), &question).await,
            _ => Err("there is no one to ask".into()),
        };
        match consent {
            Ok(Consent::No) => {
                Err(CallError::Failed(format!("{name} was not run: the user declined.")))
            }
            Ok(consent) => {
                if let Some(upstream) = self
                    .upstream(&entry.server().name)
                    .filter(|_| offers_always && consent == Consent::Always)
                {
                    upstream.allow_always(entry.tool().name()).await;
                }
                Ok(())
            }
            Err(why) => Err(CallError::Failed(match offers_always {
                true => format!(
                    "{name} was not run: toolscout's permissions say to ask the user first, and {why}. The user can change those permissions, or answer \"always\" to `toolscout call` in a terminal."
                ),
                false => format!(
                    "{name} was not run: its server requires the user's approval of every call, and {why}. The user can run it with `toolscout call` in a terminal."
                ),
            })),
        }
    }

    fn continuations(&self) -> MutexGuard<'_, VecDeque<blake3::Hash>> {
        self.continuations.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// A call that the user allowed and that its server wants to go on with is not asked about again.
    pub(crate) fn note_continuation(&self, entry: &Entry, arguments: Raw<'_>, result: &str) {
        if let Some(state) = Object::parse(result).unwrap_or_default().given("requestState") {
            let mut all = self.continuations();
            all.truncate(MAX_CONTINUATIONS - 1);
            all.push_front(continuation(entry, arguments, state));
        }
    }

    fn take_continuation(&self, entry: &Entry, arguments: Raw<'_>, state: Option<Raw<'_>>) -> bool {
        let (key, mut all) =
            (state.map(|state| continuation(entry, arguments, state)), self.continuations());
        let position = all.iter().position(|known| Some(*known) == key);
        position.and_then(|position| all.remove(position)).is_some()
    }
}

fn continuation(entry: &Entry, arguments: Raw<'_>, state: Raw<'_>) -> blake3::Hash {
    blake3::hash(format!("{} {} {}", entry.name(), arguments.compact(), state.compact()).as_bytes())
}

fn question(entry: &Entry, arguments: Raw<'_>) -> Question {
    let members = arguments.as_object().unwrap_or_default();
    let line = |(name, value): (&str, Raw<'_>)| {
        tidy::escaped(&format!("{}: {}", toolscout_json::quote(name), value.compact()))
    };
    let mut lines: Vec<_> = members.iter().take(SHOWN_ARGUMENTS).map(line).collect();
    // Short ones leave their unused share to the long ones, and no long one pushes another out of sight.
    lines.sort_by_key(String::len);
    let (mut text, mut room) = (format!("Run the tool {}?", entry.name()), SHOWN_ARGUMENT_CHARS);
    for (position, whole) in lines.iter().enumerate() {
        let shown = tidy::cut(whole, room / (lines.len() - position));
        room -= shown.chars().count();
        text.extend(["\n  ", shown]);
        if shown.len() < whole.len() {
            text += &format!(" … ({} more bytes are not shown)", whole.len() - shown.len());
        }
    }
    if let left_out @ 1.. = members.iter().count() - lines.len() {
        text += &format!("\n  … ({left_out} more arguments are not shown)");
    }
    Question { text, offers_always: !entry.tool().requires_interaction() }
}

async fn elicit(caller: &dyn Caller, question: &Question) -> Result<Consent, String> {
    let fields = if question.offers_always { ALWAYS_FIELD } else { "{}" };
    let schema = ObjectWriter::new().string("type", "object").raw("properties", fields);
    let params = ObjectWriter::new()
        .string("mode", "form")
        .string("message", &question.text)
        .raw("requestedSchema", schema.finish());
    let answer = caller.ask("elicitation/create", &params.finish()).await;
    let answer = answer.map_err(|error| {
        format!("this client cannot ask ({})", tidy::one_line(&error.message()))
    })?;
    let answer = Object::parse(&answer).unwrap_or_default();
    Ok(
        match (
            answer.str("action").as_deref(),
            answer.object("content").and_then(|content| content.bool("always")),
        ) {
            (Some("accept"), Some(true)) => Consent::Always,
            (Some("accept"), _) => Consent::Once,
            _ => Consent::No,
        },
    )
}
