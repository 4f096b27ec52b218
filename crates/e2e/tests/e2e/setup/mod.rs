//! `setup` and `setup --undo`, in a temporary home.

mod interruptions;
mod later;
mod projects;
mod protections;
mod round_trips;
mod switches;
mod user;
