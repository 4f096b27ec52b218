//! `setup` and `setup --undo`, in a temporary home.

mod interruptions;
mod projects;
mod protections;
mod round_trips;
mod user;
