//! Where a model comes from.

use std::path::{Path, PathBuf};

use crate::Error;

pub(crate) const CONFIG: &str = "config.json";
pub(crate) const TOKENIZER: &str = "tokenizer.json";
pub(crate) const WEIGHTS: &str = "model.safetensors";
pub(crate) const FILES: [&str; 3] = [CONFIG, TOKENIZER, WEIGHTS];

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Source {
    Hub { repository: String, pin: Option<&'static Pin> },
    Folder(PathBuf),
}

/// The exact files of a model that toolscout is tuned for.
#[derive(Debug, PartialEq, Eq)]
pub struct Pin {
    alias: &'static str,
    repository: &'static str,
    pub(crate) revision: &'static str,
    /// The SHA-256 of each of [`FILES`].
    pub(crate) hashes: [&'static str; 3],
}

static PINS: [Pin; 2] = [
    Pin {
        alias: "english",
        repository: "sentence-transformers/all-MiniLM-L6-v2",
        revision: "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
        hashes: [
            "953f9c0d463486b10a6871cc2fd59f223b2c70184f49815e7efbcab5d8908b41",
            "be50c3628f2bf5bb5e3a7f17b1f74611b2561a3a27eeab05e5aa30f411572037",
            "53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db",
        ],
    },
    Pin {
        alias: "multilingual",
        repository: "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
        revision: "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
        hashes: [
            "6300193cb75e01cf80c96decef7187dfb33094d97cc1490b7ead6ff134476e4e",
            "2c3387be76557bd40970cec13153b3bbf80407865484b209e655e5e4729076b8",
            "eaa086f0ffee582aeb45b36e34cdd1fe2d6de2bef61f8a559a1bbc9bd955917b",
        ],
    },
];

impl Source {
    /// `english`, `multilingual`, a folder or a hub name.
    pub fn parse(name: &str) -> Result<Self, Error> {
        let is_part = |part: &str| {
            part.starts_with(|c: char| c.is_ascii_alphanumeric())
                && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
        };
        if let Some(pin) = PINS.iter().find(|pin| [pin.alias, pin.repository].contains(&name)) {
            Ok(Self::Hub { repository: pin.repository.into(), pin: Some(pin) })
        } else if Path::new(name).is_dir() {
            Ok(Self::Folder(std::path::absolute(name)?))
        } else if name
            .split_once('/')
            .is_some_and(|(owner, model)| is_part(owner) && is_part(model))
        {
            Ok(Self::Hub { repository: name.into(), pin: None })
        } else {
            Err(Error::UnknownModel(name.into()))
        }
    }
}
