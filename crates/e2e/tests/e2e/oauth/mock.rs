//! A protected MCP server and its authorization server, each on a loopback port of its own.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use axum::Router;
use axum::body::Bytes;
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::response::{IntoResponse, Response};

use super::authority::Authority;
use super::resource::Resource;
use crate::harness::*;

pub type Fields = BTreeMap<String, String>;

#[derive(Clone, Debug)]
pub struct Request {
    pub path: String,
    pub headers: HeaderMap,
    /// Of the query and the form.
    pub fields: Fields,
    pub json: Value,
}

impl Request {
    pub fn field(&self, name: &str) -> &str {
        self.fields.get(name).map_or("", String::as_str)
    }

    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.to_str().unwrap())
    }
}

#[derive(Default)]
pub struct State {
    pub authority: Authority,
    pub resource: Resource,
    pub requests: Vec<Request>,
    /// A refresh takes effect at once, but is not answered while this is set.
    pub holds_refreshes: bool,
}

pub struct Mock(Arc<Mutex<State>>);

impl Mock {
    pub fn start() -> Self {
        let mock = Self(Arc::default());
        let issuer = mock.listen(|state, request| state.authority.answer(request));
        let origin = mock.listen(|state, request| state.resource.answer(request, &state.authority));
        mock.state().authority = Authority::new(&issuer);
        mock.state().resource = Resource::new(&origin, &issuer);
        mock
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap()
    }

    pub fn url(&self) -> String {
        format!("{}/mcp", self.state().resource.origin)
    }

    pub fn issuer(&self) -> String {
        self.state().authority.issuer.clone()
    }

    pub fn requests(&self, path: &str) -> Vec<Request> {
        self.state().requests.iter().filter(|request| request.path == path).cloned().collect()
    }

    pub fn refreshes(&self) -> usize {
        self.requests("/token").iter().filter(|request| is_refresh(request)).count()
    }

    /// Returns the origin. The server runs until the tests end.
    fn listen(&self, answer: fn(&mut State, &Request) -> Response) -> String {
        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        let origin = format!("http://{}", listener.local_addr().unwrap());
        listener.set_nonblocking(true).unwrap();
        let state = self.0.clone();
        let handler = move |uri: Uri, headers: HeaderMap, body: Bytes| async move {
            let mut fields = fields_of(uri.query().unwrap_or_default().as_bytes());
            fields.extend(fields_of(&body));
            let json = serde_json::from_slice(&body).unwrap_or_default();
            let request = Request { path: uri.path().to_owned(), headers, fields, json };
            let response = answer(&mut state.lock().unwrap(), &request);
            state.lock().unwrap().requests.push(request.clone());
            while is_refresh(&request) && state.lock().unwrap().holds_refreshes {
                tokio::time::sleep(Duration::from_millis(5)).await;
            }
            response
        };
        std::thread::spawn(move || {
            block_on(async {
                let listener = tokio::net::TcpListener::from_std(listener).unwrap();
                axum::serve(listener, Router::new().fallback(handler)).await.unwrap();
            })
        });
        origin
    }
}

fn is_refresh(request: &Request) -> bool {
    request.field("grant_type") == "refresh_token"
}

fn fields_of(encoded: &[u8]) -> Fields {
    url::form_urlencoded::parse(encoded).into_owned().collect()
}

pub fn reply(status: u16, body: Value) -> Response {
    let status = StatusCode::from_u16(status).unwrap();
    (status, [("content-type", "application/json")], body.to_string()).into_response()
}

pub fn with_header(mut response: Response, name: &'static str, value: &str) -> Response {
    response.headers_mut().insert(name, value.parse().unwrap());
    response
}

pub fn block_on<T>(work: impl Future<Output = T>) -> T {
    tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(work)
}
