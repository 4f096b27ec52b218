//! What a call of the model's means: who runs it, and as which tool.

use std::sync::Arc;

use foldhash::HashSet;
use toolscout_json::{Object, Raw};
use toolscout_search::{Resolution, inputs, names, unresolved};

use crate::toolset::{Known, Load, Toolset};
use crate::{Call, Style, Target};

pub(super) enum Verdict {
    /// The client is shown this call. Its style says who runs it.
    Show(Call),
    /// A search that the client knows nothing of, with these arguments.
    Search(String),
    /// The model is told this instead, and the client nothing.
    Refuse(String),
    /// The same for arguments that only the model can mend. The call is what it would have been.
    Lacking(String, Call),
}

pub(super) struct Judge<'a> {
    pub toolset: &'a Toolset,
    pub removed: &'a HashSet<Arc<str>>,
}

impl Judge<'_> {
    /// Whether a call of `name` goes to the client as it is, whatever its arguments.
    pub fn passes(&self, name: &str) -> bool {
        self.toolset.named(name).is_some_and(|tool| {
            let declared = &tool.declared;
            !tool.is_deferred
                && declared.style.is_plain()
                && declared.group.is_none()
                && !self.removed.contains(name)
        })
    }

    pub fn verdict(&self, call: &Call) -> Verdict {
        let is_named = |own: &Option<Arc<str>>| own.as_deref() == Some(&call.tool.name);
        if call.style != Style::Function {
            Verdict::Show(call.clone())
        } else if is_named(&self.toolset.wrapper) {
            self.unwrapped(call).unwrap_or_else(Verdict::Refuse)
        } else if is_named(&self.toolset.search) {
            Verdict::Search(call.arguments.clone())
        } else {
            // A bare name may be that of a tool that the client no longer offers.
            let alias = || {
                self.resolved(&call.tool.name)
                    .ok()
                    .filter(|_| call.tool.name.contains(names::SEPARATOR))
            };
            match self.toolset.find(&call.tool).or_else(alias) {
                Some(tool) => self.checked(tool, call, &call.arguments),
                None => Verdict::Show(call.clone()),
            }
        }
    }

    fn unwrapped(&self, call: &Call) -> Result<Verdict, String> {
        let given = Raw::parse(&call.arguments).map_err(|error| {
            format!("The arguments are no valid JSON: {error}. The call was not run.")
        })?;
        let input = inputs::arguments(Some(given))?;
        let input = Object::parse(&input).unwrap_or_default();
        let (name, arguments) = inputs::call(&call.tool.name, &input, |name| {
            self.resolved(name).ok().map(|tool| Raw::trusted(tool.declared.schema()))
        })?;
        let (name, arguments) = (name.trim(), inputs::arguments(arguments)?);
        if !Raw::trusted(&arguments).is_object() {
            return Err("The arguments must be a JSON object. The call was not run.".into());
        }
        if self.toolset.search.as_deref() == Some(name) {
            return Ok(Verdict::Search(arguments.into_owned()));
        }
        match self.resolved(name) {
            Ok(tool) => Ok(self.checked(tool, call, &arguments)),
            // A client that searches by itself has tools that it has not sent us.
            Err(Resolution::Unknown)
                if !self.toolset.searches() && !name.is_empty() && name != call.tool.name =>
            {
                Ok(Verdict::Show(Call {
                    tool: Target::named(name),
                    arguments: arguments.into_owned(),
                    ..call.clone()
                }))
            }
            Err(resolution) => Err(unresolved(self.toolset.catalog(), name, &resolution)),
        }
    }

    fn resolved(&self, name: &str) -> Result<&Known, Resolution> {
        let catalog = self.toolset.catalog();
        match self.toolset.named(name).ok_or_else(|| catalog.resolve(name)) {
            // The client may have a tool of this very name, which it has not sent us.
            Err(_) if !self.toolset.searches() && !name.contains(names::SEPARATOR) => {
                Err(Resolution::Unknown)
            }
            Err(Resolution::Tool(id)) => {
                self.toolset.named(catalog[id].name()).ok_or(Resolution::Unknown)
            }
            outcome => outcome,
        }
    }

    fn checked(&self, tool: &Known, call: &Call, arguments: &str) -> Verdict {
        if self.removed.contains(&tool.name) {
            return Verdict::Refuse(format!(
                "{} is no longer available. The call was not run.",
                tool.name
            ));
        }
        let style = if tool.declared.style == Style::Opaque {
            Style::Function
        } else {
            tool.declared.style
        };
        let shown = Call {
            tool: tool.declared.target(),
            arguments: arguments.to_string(),
            style,
            ..call.clone()
        };
        let parsed = Raw::parse(arguments);
        if !style.is_plain()
            && style != Style::Freeform
            && !parsed.as_ref().is_ok_and(|json| json.is_object())
        {
            return Verdict::Refuse(
                "The arguments must be a JSON object. The call was not run.".into(),
            );
        }
        let input =
            parsed.as_ref().ok().and_then(|json| json.as_object()).map(|json| json.str("input"));
        if style == Style::Freeform && input == Some(None) {
            let usage = format!(
                r#"{} takes {{"input": "its whole input, as text"}}. The call was not run."#,
                tool.name
            );
            return Verdict::Lacking(usage, shown);
        }
        let Some(entry) = self.toolset.entry(tool).filter(|_| self.toolset.load == Load::Wrap)
        else {
            return Verdict::Show(shown);
        };
        match inputs::check(entry, parsed.unwrap_or(Raw::NULL)) {
            Ok(()) => Verdict::Show(shown),
            Err(problem) => Verdict::Lacking(problem, shown),
        }
    }
}
