//! Looks for edits of the config while clients are quiet. Each request looks for itself too.

use std::time::Duration;

use toolscout_engine::Engine;

const EDIT_POLL: Duration = Duration::from_secs(2);

/// Where the system tells of changes to files, an idle gateway sleeps until it does.
pub(crate) async fn follow(engine: &Engine) {
    loop {
        tokio::time::sleep(EDIT_POLL).await;
        // Watched before they are looked at, so that no edit falls in between.
        #[cfg(target_os = "linux")]
        let watch = linux::watch(&engine.followed_files());
        engine.follow_edits();
        #[cfg(target_os = "linux")]
        if let Ok(watch) = watch {
            watch.readable().await.ok();
        }
    }
}

#[cfg(target_os = "linux")]
mod linux {
    use std::io;
    use std::path::PathBuf;

    use rustix::fs::inotify::{self, CreateFlags, WatchFlags};
    use tokio::net::unix::pipe::Receiver;

    /// Turns readable when one of `files`, or the link that it is, is written, replaced or removed.
    pub fn watch(files: &[PathBuf]) -> io::Result<Receiver> {
        let watch = inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK)?;
        let changes = WatchFlags::MODIFY
            | WatchFlags::ATTRIB
            | WatchFlags::MOVE_SELF
            | WatchFlags::DELETE_SELF;
        for file in files {
            inotify::add_watch(&watch, file, changes)?;
            inotify::add_watch(&watch, file, changes | WatchFlags::DONT_FOLLOW)?;
        }
        Receiver::from_owned_fd_unchecked(watch)
    }
}
