use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::de::DeserializeOwned;
use serde_json::Value;
use toolscout_engine::{Boxed, Runner};

use crate::{Definition, Output};

/// Any error. The model reads its text as the tool's result. See [`Tool`] for an example.
pub type ToolError = Box<dyn std::error::Error + Send + Sync>;

/// A tool that is an async function of this program.
///
/// Each call is a Tokio task. One that fails, panics or times out gives an error result, and so do
/// arguments that do not fit the function's type.
///
/// ```
/// use std::time::Duration;
/// use toolscout::{Tool, Toolbox};
///
/// #[derive(serde::Deserialize, schemars::JsonSchema)]
/// struct Division {
///     /// The number to divide
///     dividend: i64,
///     divisor: i64,
/// }
///
/// # #[tokio::main(flavor = "current_thread")]
/// # async fn main() -> Result<(), toolscout::Error> {
/// let divide = Tool::new("divide", "Divide two integers", |input: Division| async move {
///     Ok(input.dividend.checked_div(input.divisor).ok_or("division by zero")?.to_string())
/// });
/// let divide = divide.server("calc").search_hint("quotient").read_only(true).always_load(true);
/// let toolbox = Toolbox::builder().tool(divide.timeout(Duration::from_secs(5))).start().await?;
///
/// let output = toolbox.call("calc__divide", serde_json::json!({"dividend": 1, "divisor": 0})).await?;
/// assert!(output.is_error() && output.text() == "division by zero");
/// # Ok(()) }
/// ```
#[derive(Clone)]
#[must_use]
pub struct Tool {
    pub(super) definition: Definition,
    pub(super) runner: Runner,
}

impl Tool {
    /// A tool whose schema is derived from the type of its input: a struct, or a map.
    pub fn new<I, F, O>(
        name: impl Into<String>,
        description: impl Into<String>,
        function: impl Fn(I) -> F + Send + Sync + 'static,
    ) -> Self
    where
        I: DeserializeOwned + JsonSchema,
        F: Future<Output = Result<O, ToolError>> + Send + 'static,
        O: Into<Output>,
    {
        let definition = Definition::new(name, description).input_schema(schema_of::<I>());
        Self::from_definition(definition, function)
    }

    /// A tool whose schema is known only at run time. An input of `Box<RawValue>` is the model's
    /// JSON, unaltered.
    ///
    /// ```
    /// use serde_json::value::RawValue;
    /// use toolscout::{Definition, Tool, Toolbox};
    ///
    /// # #[tokio::main(flavor = "current_thread")]
    /// # async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// let echo = |input: Box<RawValue>| async move { Ok(input.to_string()) };
    /// let echo = Tool::from_definition(Definition::new("echo", "Repeat the input"), echo);
    /// let toolbox = Toolbox::builder().tool(echo).start().await?;
    ///
    /// let input = RawValue::from_string(r#"{"id":123456789012345678901234567890}"#.into())?;
    /// assert_eq!(toolbox.call("echo", &input).await?.text(), input.get());
    /// # Ok(()) }
    /// ```
    pub fn from_definition<I, F, O>(
        definition: Definition,
        function: impl Fn(I) -> F + Send + Sync + 'static,
    ) -> Self
    where
        I: DeserializeOwned,
        F: Future<Output = Result<O, ToolError>> + Send + 'static,
        O: Into<Output>,
    {
        let function = move |arguments: String| -> Boxed<'static, String> {
            let work = serde_json::from_str(&arguments).map(&function);
            Box::pin(async move {
                let output = match work {
                    Ok(work) => work.await.map_or_else(failure, Into::into),
                    Err(why) => Output::error(format!("The call was not run: {why}.")),
                };
                output.json
            })
        };
        Self { definition, runner: Runner { function: Arc::new(function), timeout: None } }
    }

    /// Puts it in a group, and so names it `server__tool`. No MCP server may have that name.
    pub fn server(self, server: impl Into<String>) -> Self {
        Self { definition: self.definition.server(server), ..self }
    }

    /// More words to find it by.
    pub fn search_hint(self, hint: impl Into<String>) -> Self {
        Self { definition: self.definition.search_hint(hint), ..self }
    }

    /// Whether a model has it from the start, without a search.
    pub fn always_load(self, always_load: bool) -> Self {
        Self { definition: self.definition.always_load(always_load), ..self }
    }

    /// Whether it changes nothing. An agent runs such tools side by side.
    pub fn read_only(self, is_read_only: bool) -> Self {
        Self { definition: self.definition.read_only(is_read_only), ..self }
    }

    /// How long a call may take. The default is `MCP_TOOL_TIMEOUT`, or else no limit.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.runner.timeout = Some(timeout);
        self
    }
}

fn failure(error: ToolError) -> Output {
    Output::error(error.to_string())
}

/// Without references where it can be, since small models and some backends do not follow them.
fn schema_of<I: JsonSchema>() -> Value {
    let settings = SchemaSettings::draft2020_12().with(|settings| {
        (settings.inline_subschemas, settings.meta_schema) = (true, None);
    });
    let mut schema = settings.into_generator().into_root_schema_for::<I>();
    schema.remove("title");
    schema.ensure_object().entry("type").or_insert("object".into());
    schema.to_value()
}

impl fmt::Debug for Tool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Tool").field(&self.definition).finish()
    }
}
