//! An MCP server that wants a token. Its tool `write` also wants the scope of that name.

use axum::response::{IntoResponse, Response};

use super::authority::Authority;
use super::mock::{Request, reply, with_header};
use crate::harness::*;

#[derive(Default)]
pub struct Resource {
    pub origin: String,
    pub metadata: Value,
    pub metadata_path: &'static str,
    /// The `WWW-Authenticate` header of a 401.
    pub challenge: String,
}

impl Resource {
    pub fn new(origin: &str, issuer: &str) -> Self {
        Self {
            origin: origin.to_owned(),
            metadata: json!({"resource": format!("{origin}/mcp"), "authorization_servers": [issuer]}),
            metadata_path: "/about",
            challenge: format!(r#"Bearer resource_metadata="{origin}/about", scope="read""#),
        }
    }

    pub fn answer(&self, request: &Request, authority: &Authority) -> Response {
        if request.path == self.metadata_path {
            return reply(200, self.metadata.clone());
        }
        if request.path != "/mcp" {
            return reply(404, json!({}));
        }
        let token = request.header("authorization").strip_prefix("Bearer ").unwrap_or_default();
        let Some(scope) = authority.access_tokens.get(token) else {
            return with_header(reply(401, json!({})), "www-authenticate", &self.challenge);
        };
        let (id, params) = (&request.json["id"], &request.json["params"]);
        let result = match request.json["method"].as_str() {
            None => return reply(405, json!({})),
            Some(_) if id.is_null() => return axum::http::StatusCode::ACCEPTED.into_response(),
            Some("initialize") => json!({
                "protocolVersion": "2025-11-25",
                "capabilities": {"tools": {}},
                "serverInfo": {"name": "shop", "version": "1"},
            }),
            Some("tools/list") => {
                let tool = |name| json!({"name": name, "inputSchema": {"type": "object"}});
                json!({"tools": [tool("read"), tool("write")]})
            }
            Some("tools/call") if params["name"] == "write" && !scope.contains("write") => {
                let challenge = r#"Bearer error="insufficient_scope", scope="write""#;
                return with_header(reply(403, json!({})), "www-authenticate", challenge);
            }
            Some("tools/call") => json!({"content": [{"type": "text", "text": "done"}]}),
            Some(_) => {
                let error = json!({"code": -32000, "message": "not initialized"});
                return reply(400, json!({"jsonrpc": "2.0", "id": null, "error": error}));
            }
        };
        reply(200, json!({"jsonrpc": "2.0", "id": id, "result": result}))
    }
}
