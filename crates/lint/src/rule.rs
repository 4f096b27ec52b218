use serde::{Serialize, Serializer};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    /// Some client drops or refuses the tool, or its text cannot be trusted.
    Error,
    /// The tool works, but is harder to find, call or approve than it need be.
    Warning,
}

macro_rules! rules {
    ($($rule:ident, $name:literal, $level:ident, $fix:literal;)*) => {
        /// In the order that findings are reported.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub enum Rule { $($rule),* }

        impl Rule {
            pub const ALL: &[Self] = &[$(Self::$rule),*];

            pub fn name(self) -> &'static str {
                match self { $(Self::$rule => $name),* }
            }

            pub fn level(self) -> Level {
                match self { $(Self::$rule => Level::$level),* }
            }

            pub fn fix(self) -> &'static str {
                match self { $(Self::$rule => $fix),* }
            }
        }
    };
}

rules! {
    HiddenInstruction, "hidden-instruction", Error,
        "Remove it. A definition says what the tool does; it gives no orders that the user would not see.";
    HiddenText, "hidden-text", Error,
        "Remove it, so that a person reads the same text as the model.";
    InvalidTool, "invalid-tool", Error,
        "Give each tool a name of its own, and each field the type that MCP specifies.";
    InvalidName, "invalid-name", Error,
        "Rename it: short, unique, and with only letters, digits, _ and -.";
    InvalidSchema, "invalid-schema", Error,
        "Make inputSchema a valid, self-contained JSON Schema of type object, with items on each array.";
    WrongReadOnlyHint, "wrong-read-only-hint", Error,
        "Set readOnlyHint to false, since clients run read-only tools unasked; or rename the tool.";
    UnportableName, "unportable-name", Warning,
        "Use a shorter name, with only letters, digits, _ and -, that starts with a letter.";
    CutText, "cut-text", Warning,
        "Keep it within 2,048 characters, with what matters first. Move details to the arguments they are about.";
    VagueName, "vague-name", Warning,
        "Name the action and its object, as in create_invoice.";
    VagueDescription, "vague-description", Warning,
        "Say what it does, to what, what it returns and when to choose it, in the words a user would search for.";
    OpaqueArgument, "opaque-argument", Warning,
        "Spell the name out, as in query for q, and describe the argument. Search reads both.";
    Outranked, "outranked", Warning,
        "Open each description with what sets that tool apart, or merge the two.";
    InconsistentPrefix, "inconsistent-prefix", Warning,
        "Give every tool the prefix, or none: searches and permission rules match on it.";
    InconsistentCase, "inconsistent-case", Warning,
        "Join the words of every name in the same way, so that a model can spell them from memory.";
    MissingReadOnlyHint, "missing-read-only-hint", Warning,
        "Add \"annotations\": {\"readOnlyHint\": true} if it changes nothing, else false. Without it, clients treat each call as a write.";
}

impl Serialize for Rule {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}
