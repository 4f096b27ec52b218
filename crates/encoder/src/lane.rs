//! The threads that inference runs on.
//!
//! The matrix library spreads each product over the rayon pool that it finds itself in. For
//! matrices this small that costs more than it gains, so each lane is a pool of one thread.

use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::Error;

const MAX_LANES: usize = 8;

/// How much of the machine a catalog's encoding may take.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pace {
    /// Someone is waiting for it.
    Full,
    /// Half of the cores, and behind all other work where the system allows that.
    Background,
}

impl Pace {
    /// How many threads it takes.
    pub fn lanes(self) -> usize {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        (if self == Self::Full { cores } else { cores / 2 }).clamp(1, MAX_LANES)
    }

    pub(crate) fn lane(self) -> Result<ThreadPool, Error> {
        let builder = ThreadPoolBuilder::new().num_threads(1).thread_name(|_| "encoder".into());
        #[cfg(target_os = "linux")]
        let builder = builder.start_handler(move |_| {
            if self == Self::Background {
                rustix::process::setpriority_process(Some(rustix::thread::gettid()), 19).ok();
            }
        });
        // Without a handler a panic would abort the process. Whoever waits for the job sees it end.
        builder.panic_handler(drop).build().map_err(Error::inference)
    }
}
