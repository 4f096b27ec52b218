//! One entry of the system keyring, and whether we may touch it.

use std::time::Duration;

use keyring::Entry;
use toolscout_config::Environment;

use crate::Error;

const SERVICE: &str = "toolscout";

/// A locked keyring waits for the user, who may be away.
const TIMEOUT: Duration = Duration::from_secs(30);

/// A user's session sets this, and a cleared environment lacks it.
const SESSION_VARIABLE: &str = if cfg!(windows) {
    "USERNAME"
} else if cfg!(target_os = "macos") {
    "USER"
} else {
    "DBUS_SESSION_BUS_ADDRESS"
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Use {
    Never,
    /// Only for a login that is there already. MCP clients pass on few variables to a gateway.
    IfThere,
    Always,
}

impl Use {
    pub fn of(environment: &Environment) -> Self {
        let has = |name| environment.non_empty(name).is_some();
        if has("TOOLSCOUT_HOME") || !(has("HOME") || has("USERPROFILE")) {
            Self::Never
        } else if has(SESSION_VARIABLE) && environment.get("TOOLSCOUT_KEYRING") != Some("off") {
            Self::Always
        } else {
            Self::IfThere
        }
    }
}

pub(super) struct Keyring {
    pub account: String,
    pub usage: Use,
}

impl Keyring {
    pub async fn get(&self) -> Result<Option<Vec<u8>>, Error> {
        self.with_entry(|entry| match entry.get_secret() {
            Err(keyring::Error::NoEntry) => Ok(None),
            other => other.map(Some),
        })
        .await
    }

    pub async fn set(&self, secret: Vec<u8>) -> Result<(), Error> {
        self.with_entry(move |entry| entry.set_secret(&secret)).await
    }

    pub async fn delete(&self) -> Result<(), Error> {
        self.with_entry(|entry| match entry.delete_credential() {
            Err(keyring::Error::NoEntry) => Ok(()),
            other => other,
        })
        .await
    }

    async fn with_entry<T: Send + 'static>(
        &self,
        work: impl FnOnce(Entry) -> keyring::Result<T> + Send + 'static,
    ) -> Result<T, Error> {
        if self.usage == Use::Never {
            return Err(Error::Keyring("TOOLSCOUT_HOME is set, or HOME is not".into()));
        }
        let account = self.account.clone();
        let task = tokio::task::spawn_blocking(move || {
            Entry::store_status().as_ref().map_err(ToString::to_string)?;
            Entry::new(SERVICE, &account).and_then(work).map_err(|error| error.to_string())
        });
        match tokio::time::timeout(TIMEOUT, task).await {
            Ok(Ok(outcome)) => outcome.map_err(Error::Keyring),
            _ => Err(Error::Keyring("it does not answer; is it locked?".into())),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_users_own_session_puts_logins_in_the_keyring() {
        let usage = |variables: &[(&str, &str)]| Use::of(&variables.iter().copied().collect());
        let (home, session) = (("HOME", "/home/a"), (SESSION_VARIABLE, "set"));
        assert_eq!(usage(&[home, session]), Use::Always);
        assert_eq!(usage(&[home]), Use::IfThere);
        assert_eq!(usage(&[home, session, ("TOOLSCOUT_KEYRING", "off")]), Use::IfThere);
        assert_eq!(usage(&[home, session, ("TOOLSCOUT_HOME", "/a")]), Use::Never);
        assert_eq!(usage(&[]), Use::Never);
    }
}
