//! This process's standard streams, as fast as the platform allows.
//!
//! Tokio reads and writes them on helper threads, which adds two thread switches to every message.
//! Clients give us pipes or sockets, and those can be polled directly.

use tokio::io::{AsyncRead, AsyncWrite};

pub fn input() -> Box<dyn AsyncRead + Send + Unpin> {
    #[cfg(unix)]
    if let Some(file) = unix::pollable(std::io::stdin())
        && let Ok(pipe) = tokio::net::unix::pipe::Receiver::from_file_unchecked(file)
    {
        return Box::new(pipe);
    }
    Box::new(tokio::io::stdin())
}

pub fn output() -> Box<dyn AsyncWrite + Send + Unpin> {
    #[cfg(unix)]
    if let Some(file) = unix::pollable(std::io::stdout())
        && let Ok(pipe) = tokio::net::unix::pipe::Sender::from_file_unchecked(file)
    {
        return Box::new(pipe);
    }
    Box::new(tokio::io::stdout())
}

/// Undoes what [`input`] and [`output`] did, for a shell that shares the streams with us.
pub fn restore() {
    #[cfg(unix)]
    {
        rustix::io::ioctl_fionbio(std::io::stdin(), false).ok();
        rustix::io::ioctl_fionbio(std::io::stdout(), false).ok();
    }
}

#[cfg(unix)]
mod unix {
    use std::fs::File;
    use std::os::fd::AsFd;
    use std::os::unix::fs::FileTypeExt;

    pub fn pollable(stream: impl AsFd) -> Option<File> {
        let file = File::from(stream.as_fd().try_clone_to_owned().ok()?);
        let kind = file.metadata().ok()?.file_type();
        (kind.is_fifo() || kind.is_socket()).then_some(())?;
        rustix::io::ioctl_fionbio(&file, true).ok()?;
        Some(file)
    }
}
