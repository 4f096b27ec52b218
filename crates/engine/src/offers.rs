//! The servers' prompts, resources and templates as one list each, and the way back from a name.

use std::collections::HashSet;
use std::sync::Arc;

use toolscout_json::{Object, ObjectWriter, Raw};
use toolscout_search::names;
use toolscout_servers::Upstream;

use crate::Engine;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Offer {
    Prompts,
    Resources,
    Templates,
}

/// A server, and what it calls the thing that was named.
pub struct Route<'a> {
    pub server: &'a Arc<Upstream>,
    pub own_name: String,
}

impl Offer {
    /// Its list's key in a result.
    pub fn key(self) -> &'static str {
        match self {
            Self::Prompts => "prompts",
            Self::Resources => "resources",
            Self::Templates => "resourceTemplates",
        }
    }

    /// The member that tells one item from another.
    fn name_key(self) -> &'static str {
        match self {
            Self::Prompts => "name",
            Self::Resources => "uri",
            Self::Templates => "uriTemplate",
        }
    }
}

/// Stands before a URI that an earlier server has too.
fn uri_prefix(server: &Upstream) -> String {
    format!("toolscout://{}/", names::cleaned(&server.config().name))
}

impl Engine {
    /// Visits each item with its server, its own name and the one that we list, until `visit` finds.
    fn find_offer<'a, T>(
        &'a self,
        offer: Offer,
        mut visit: impl FnMut(&'a Arc<Upstream>, &str, &str, &Object<'_>) -> Option<T>,
    ) -> Option<T> {
        let mut taken = HashSet::new();
        self.pool().servers().iter().find_map(|server| {
            let (list, config) = (server.other_list(offer.key())?, server.config());
            Raw::trusted(&list).as_array()?.into_iter().filter_map(Raw::as_object).find_map(
                |item| {
                    let own = item.str(offer.name_key())?;
                    let qualified = match offer {
                        Offer::Prompts => names::joined(&config.name, &own),
                        _ => uri_prefix(server) + &own,
                    };
                    let keeps_name =
                        (offer != Offer::Prompts || !config.is_prefixed) && !taken.contains(&*own);
                    let listed = if keeps_name { own.to_string() } else { qualified };
                    taken.insert(listed.clone()).then(|| visit(server, &own, &listed, &item))?
                },
            )
        })
    }

    /// Every server's items, as JSON, from memory and the cache alone.
    pub fn offered(&self, offer: Offer) -> Vec<String> {
        let (mut items, key) = (Vec::new(), offer.name_key());
        self.find_offer(offer, |_, _, listed, item| {
            items.push(ObjectWriter::new().string(key, listed).members(item, &[key]).finish());
            None::<()>
        });
        items
    }

    /// The owner of the item that we list as `name`.
    pub fn route(&self, offer: Offer, name: &str) -> Option<Route<'_>> {
        self.find_offer(offer, |server, own, listed, _| {
            (listed == name).then(|| Route { server, own_name: own.to_owned() })
        })
    }

    /// The servers to ask for a resource, in turn. One that no list or template has came in a
    /// tool's result, from a server that is therefore running.
    pub fn routes_to_resource(&self, uri: &str) -> Vec<Route<'_>> {
        let servers = || self.pool().servers().iter();
        let unchanged = |server| Route { server, own_name: uri.to_owned() };
        let qualified = || {
            servers().find_map(|server| {
                Some(Route { server, own_name: uri.strip_prefix(&uri_prefix(server))?.into() })
            })
        };
        if let Some(route) = self.route(Offer::Resources, uri).or_else(qualified) {
            return vec![route];
        }
        let mut fitting = Vec::<&Arc<Upstream>>::new();
        self.find_offer(Offer::Templates, |server, template, _, _| {
            if fits(template, uri) && fitting.last().is_none_or(|last| !Arc::ptr_eq(last, server)) {
                fitting.push(server);
            }
            None::<()>
        });
        if fitting.is_empty() {
            fitting.extend(servers().filter(|server| server.offers("resources") == Some(true)));
            let is_only_one = fitting.len() == 1;
            fitting.retain(|server| is_only_one || server.connection().is_some());
        }
        fitting.into_iter().map(unchanged).collect()
    }
}

/// Whether `uri` has the literal parts of `template`, in order.
fn fits(template: &str, uri: &str) -> bool {
    let mut parts = template.split('{');
    let rest = parts.next().and_then(|start| uri.strip_prefix(start));
    let mut literals = parts.map(|part| part.split_once('}').map_or("", |(_, literal)| literal));
    rest.and_then(|rest| literals.try_fold(rest, |rest, literal| Some(rest.split_once(literal)?.1)))
        .is_some()
}
