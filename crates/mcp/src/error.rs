use std::fmt;

use toolscout_json::{Object, ObjectWriter, Raw};

/// A JSON-RPC error object, kept as text so that a server's own passes through whole.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RpcError(String);

impl RpcError {
    pub const PARSE: i64 = -32700;
    pub const INVALID_REQUEST: i64 = -32600;
    pub const METHOD_NOT_FOUND: i64 = -32601;
    pub const INVALID_PARAMS: i64 = -32602;
    pub const INTERNAL: i64 = -32603;
    pub const RESOURCE_NOT_FOUND: i64 = -32002;
    pub const HEADER_MISMATCH: i64 = -32020;
    pub const MISSING_CAPABILITY: i64 = -32021;
    pub const UNSUPPORTED_VERSION: i64 = -32022;

    pub fn new(code: i64, message: &str) -> Self {
        Self(ObjectWriter::new().raw("code", code.to_string()).string("message", message).finish())
    }

    pub fn invalid_params(message: &str) -> Self {
        Self::new(Self::INVALID_PARAMS, message)
    }

    pub fn method_not_found(method: &str) -> Self {
        Self::new(Self::METHOD_NOT_FOUND, &format!("unknown method {method:.100}"))
    }

    /// What a peer sent as `error`. Anything that clients would not accept as one is wrapped.
    pub fn from_peer(error: Raw<'_>) -> Self {
        let sent = Self(error.text().to_owned());
        match sent.code().and(sent.members().str("message")) {
            Some(_) => sent,
            None => Self::new(Self::INTERNAL, "the server sent a malformed error")
                .with_data(error.text()),
        }
    }

    pub fn with_data(&self, json: &str) -> Self {
        Self(ObjectWriter::new().members(&self.members(), &["data"]).raw("data", json).finish())
    }

    pub fn with_message(&self, message: &str) -> Self {
        Self(
            ObjectWriter::new()
                .members(&self.members(), &["message"])
                .string("message", message)
                .finish(),
        )
    }

    pub fn with_code(&self, code: i64) -> Self {
        Self(
            ObjectWriter::new()
                .raw("code", code.to_string())
                .members(&self.members(), &["code"])
                .finish(),
        )
    }

    pub fn members(&self) -> Object<'_> {
        Object::parse(&self.0).unwrap_or_default()
    }

    pub fn code(&self) -> Option<i64> {
        self.members().get("code")?.text().parse().ok()
    }

    pub fn message(&self) -> String {
        self.members().str("message").unwrap_or_default().into_owned()
    }

    pub fn json(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for RpcError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} (error {})", self.message(), self.code().unwrap_or_default())
    }
}

impl std::error::Error for RpcError {}
