//! The HTTP+SSE transport of 2024-11-05: one stream of events, and an address to post to.

use std::sync::Arc;

use futures_util::StreamExt;
use reqwest::{StatusCode, Url, header};
use tokio::sync::mpsc::UnboundedReceiver;
use tokio::sync::oneshot;
use tokio::task::JoinSet;

use super::Line;
use super::endpoint::{EVENT_STREAM, is_event_stream, post, status_error};
use crate::RequestError;
use crate::client::{Outbound, Purpose};

pub(super) async fn run(line: Arc<Line>, outbound: UnboundedReceiver<Option<Outbound>>) {
    let (tell_address, address) = oneshot::channel();
    tokio::select! {
        outcome = read(&line, tell_address) => {
            line.end(outcome.err().map_or("it closed its event stream".into(), |error| error.to_string()));
        }
        Some(()) = write(&line, address, outbound) => {}
    }
}

async fn read(line: &Line, tell_address: oneshot::Sender<Url>) -> Result<(), RequestError> {
    let url = &line.endpoint.url;
    let response = line
        .endpoint
        .send(|client| client.get(url.clone()).header(header::ACCEPT, EVENT_STREAM))
        .await?;
    if !is_event_stream(&response) {
        return Err(status_error(response.status(), "no event stream; check the URL"));
    }
    let (mut events, mut tell_address) =
        (toolscout_http::events(response, line.endpoint.message_bytes), Some(tell_address));
    while let Some(event) = events.next().await {
        let event = event.map_err(RequestError::Closed)?;
        let data = event.data.unwrap_or_default();
        if event.event.as_deref() != Some("endpoint") {
            line.connection.receive(&data, None);
        } else if let Some(tell) = tell_address.take() {
            let address =
                url.join(data.trim()).ok().filter(|address| address.origin() == url.origin());
            let elsewhere =
                || RequestError::Refused("it wants messages posted to another origin".into());
            tell.send(address.ok_or_else(elsewhere)?).ok();
        }
    }
    Ok(())
}

async fn write(
    line: &Arc<Line>,
    address: oneshot::Receiver<Url>,
    mut outbound: UnboundedReceiver<Option<Outbound>>,
) -> Option<()> {
    let (address, mut posts) = (address.await.ok()?, JoinSet::new());
    while let Some(Some(message)) = outbound.recv().await {
        while posts.try_join_next().is_some() {}
        let (line, address, purpose) = (line.clone(), address.clone(), message.purpose);
        let send = async move {
            let error =
                match line.endpoint.send(|client| post(client, &address, &message.text)).await {
                    Ok(response) if response.status().is_success() => return,
                    Ok(response)
                        if response.status() == StatusCode::NOT_FOUND
                            && line.connection.era().is_some() =>
                    {
                        line.expire();
                        RequestError::SessionExpired
                    }
                    Ok(response) => status_error(
                        response.status(),
                        &line.endpoint.body(response).await.unwrap_or_default(),
                    ),
                    Err(error) => error,
                };
            if let Purpose::Request(id) = purpose {
                line.connection.settle(id, Err(error));
            }
        };
        if purpose == Purpose::Initialized { send.await } else { drop(posts.spawn(send)) }
    }
    while posts.join_next().await.is_some() {}
    Some(())
}
