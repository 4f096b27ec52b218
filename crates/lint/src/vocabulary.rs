//! The English words that the rules know. In other languages, the rules that need them stay quiet.

use std::collections::HashSet;
use std::sync::OnceLock;

use toolscout_search::terms;

pub(crate) struct Words(&'static str, OnceLock<HashSet<String>>);

impl Words {
    const fn new(words: &'static str) -> Self {
        Self(words, OnceLock::new())
    }

    /// `term` is a stem, as [`terms`] gives them.
    pub fn has(&self, term: &str) -> bool {
        self.1.get_or_init(|| terms(self.0).into_iter().collect()).contains(term)
    }
}

/// Verbs and nouns that would fit any tool.
pub(crate) static EMPTY_VERBS: Words =
    Words::new("call exec execute get go handle invoke make manage perform process run use");
pub(crate) static EMPTY_NOUNS: Words = Words::new(
    "action data foo func generic handler helper info input main misc something stuff thing tool util",
);

/// What stands in a description that is yet to be written.
pub(crate) static FILLER: Words = Words::new(
    "description fixme function help operation placeholder result return task tbd test todo useful \
     utility various work",
);

pub(crate) static READS: Words =
    Words::new("count describe find get inspect list lookup read retrieve search show view");

/// Verbs that no read-only tool's name starts with.
pub(crate) static WRITES: Words = Words::new(
    "create delete destroy erase insert modify overwrite purge remove rename uninstall update \
     upsert write",
);

/// Words that may mean a change, and other verbs that start names.
pub(crate) static ACTS: Words = Words::new(
    "ack add analyze append apply approve archive assign build calculate cancel capture check clear \
     click clone close commit compare compute configure connect convert copy deploy disable \
     download drop edit enable exec execute export extract fetch fill fork format generate import \
     install kill load lock manage mark merge move open parse patch pop post publish pull push put \
     query register replace reply reset resolve restart restore run save scan schedule select send \
     set start stop submit sync take toggle transfer trigger upload validate verify",
);

/// Abbreviations that need no explaining, though they lack vowels.
pub(crate) static ABBREVIATIONS: Words = Words::new(
    "bcc cc cmd css csv cwd db dns dst gps hsl jql js jwt lng md msg ms pdf pr pwd rgb sms sql src \
     ssh ssl str svg tcp tls ts ttl txt tz vpc xml",
);

pub(crate) fn is_verb(term: &str) -> bool {
    READS.has(term) || WRITES.has(term) || ACTS.has(term)
}
