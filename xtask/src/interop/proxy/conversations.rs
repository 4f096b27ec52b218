//! What the official SDKs must be able to do through the proxy.

use anyhow::{Result, ensure};

use super::backend::Step::{Also, Answer, Use};
use super::backend::{self, Api, Record, Signatures, Step};
use super::sdk::{Sdk, Search};
use super::{Proxy, tools};
use crate::interop::Case;
use crate::interop::model::CLOSING_WORDS;

const TURNS_PER_LOAD: usize = 3;
pub const LONG: usize = 10;
const SHORT: usize = 2;

const HOSTED_AND_NOT: [(Api, Search); 5] = [
    (Api::Messages, Search::Hosted),
    (Api::Messages, Search::None),
    (Api::Responses, Search::Hosted),
    (Api::Responses, Search::None),
    (Api::Chat, Search::None),
];
const OTHER_SEARCHES: [(Api, Search); 3] = [
    (Api::Messages, Search::Regex),
    (Api::Messages, Search::Client),
    (Api::Responses, Search::Client),
];

pub fn cases() -> Vec<Case> {
    let mut cases = Vec::new();
    let mut add = |(api, search), is_streamed, title: &str, run: fn(Sdk) -> Result<()>| {
        let sdk = Sdk { api, search, is_streamed };
        cases.push(Case::new(format!("{}: {title}", sdk.name()), move || run(sdk)));
    };
    for kind in HOSTED_AND_NOT.into_iter().chain(OTHER_SEARCHES) {
        add(kind, false, "searches, loads and calls", |sdk| {
            keeps_the_prefix(&Conversation::short(sdk))
        });
    }
    for kind in OTHER_SEARCHES {
        add(kind, true, "searches, loads and calls", |sdk| {
            keeps_the_prefix(&Conversation::short(sdk))
        });
    }
    for kind in HOSTED_AND_NOT {
        add(kind, true, "30 turns, 10 loads, one prefix", |sdk| {
            keeps_the_prefix(&Conversation::wrapped(sdk, LONG))
        });
        add(kind, false, "completes over two proxies in alternation", alternates);
        add(kind, true, "completes across restarts", restarts);
    }
    for api in Api::ALL {
        add(
            (api, Search::None),
            true,
            "append completes, and each load breaks the prefix",
            appends,
        );
    }
    cases
}

fn keeps_the_prefix(conversation: &Conversation) -> Result<()> {
    let record = conversation.through_one_proxy()?;
    record.expect_searches(conversation.loads)?;
    record.expect_one_growing_prompt()
}

/// Also the control for [`keeps_the_prefix`].
fn appends(sdk: Sdk) -> Result<()> {
    let record = Conversation::appended(sdk, SHORT).through_one_proxy()?;
    record.expect_searches(SHORT)?;
    let breaks = record.broken_prefixes();
    ensure!(breaks.len() == SHORT, "{SHORT} loads, but these breaks: {breaks:#?}");
    Ok(())
}

fn alternates(sdk: Sdk) -> Result<()> {
    let conversation = Conversation::short(sdk);
    let record = conversation.hold(2, |_, proxies| {
        proxies.swap(0, 1);
        Ok(())
    })?;
    expect_every_load(&record)
}

/// A restart before every request falls both between turns and between a call and its result.
fn restarts(sdk: Sdk) -> Result<()> {
    let conversation = Conversation::short(sdk);
    let record = conversation.hold(1, |backend, proxies| {
        proxies.clear();
        proxies.push(Proxy::start(backend, conversation.load)?);
        Ok(())
    })?;
    expect_every_load(&record)
}

/// A search that a proxy forgot before its tool was called has to be made again.
fn expect_every_load(record: &Record) -> Result<()> {
    ensure!(record.searches() >= SHORT, "only {} searches", record.searches());
    Ok(())
}

#[derive(Clone, Copy)]
enum Calls {
    OneAtATime,
    Parallel,
}

pub struct Conversation {
    calls: Calls,
    sdk: Sdk,
    loads: usize,
    pub load: &'static str,
    signatures: Signatures,
}

impl Conversation {
    pub fn wrapped(sdk: Sdk, loads: usize) -> Self {
        Self { sdk, loads, calls: Calls::OneAtATime, load: "wrap", signatures: Signatures::Bound }
    }

    pub fn appended(sdk: Sdk, loads: usize) -> Self {
        Self { load: "append", signatures: Signatures::Ignored, ..Self::wrapped(sdk, loads) }
    }

    fn short(sdk: Sdk) -> Self {
        Self { calls: Calls::Parallel, ..Self::wrapped(sdk, SHORT) }
    }

    pub fn through_one_proxy(&self) -> Result<Record> {
        self.hold(1, |_, _| Ok(()))
    }

    /// Three turns for each load. Between them they call the new tool and an older one.
    fn script(&self) -> Vec<Step> {
        let three_turns = |load| {
            let [new, older] = [(load, 0), (load / 2, 1)]
                .map(|(place, turn)| tools::errand(place, TURNS_PER_LOAD * load + turn));
            match self.calls {
                Calls::OneAtATime => [Use(new), Answer, Use(older), Answer, Answer],
                Calls::Parallel => [Use(older), Also(new), Answer, Answer, Answer],
            }
        };
        (0..self.loads).flat_map(three_turns).collect()
    }

    /// Each request goes to the first of the proxies, after `rearrange` has had them.
    fn hold(
        &self,
        proxies: usize,
        rearrange: impl Fn(&str, &mut Vec<Proxy>) -> Result<()>,
    ) -> Result<Record> {
        let mut agent = self.sdk.start(&tools::catalog(self.loads)?)?;
        backend::play(self.sdk.api, self.script(), self.signatures, |backend| {
            let proxies = (0..proxies).map(|_| Proxy::start(backend, self.load));
            let mut proxies = proxies.collect::<Result<_>>()?;
            let (mut turns, mut searches, mut calls) = (0, 0, 0);
            while turns < TURNS_PER_LOAD * self.loads {
                rearrange(backend, &mut proxies)?;
                let proxy = &proxies[0].service;
                let response = proxy.explain(agent.send_to(&proxy.url("")))?;
                let has_ended = response.text.ends_with(CLOSING_WORDS);
                let goes_on = response.calls + response.searches > 0;
                ensure!(has_ended || goes_on, "turn {turns} ended with {:?}", response.text);
                turns += usize::from(has_ended);
                searches += response.searches;
                calls += response.calls;
            }
            let shown = if self.sdk.search == Search::None { 0 } else { self.loads };
            ensure!(searches == shown, "the SDK saw {searches} searches, not {shown}");
            ensure!(calls == 2 * self.loads, "the SDK made {calls} calls");
            Ok(())
        })
    }
}
