//! Seeded choices.

use std::hash::{DefaultHasher, Hasher};

pub struct Dice(DefaultHasher);

impl Dice {
    pub fn seeded(seed: usize) -> Self {
        let mut hasher = DefaultHasher::new();
        hasher.write_usize(seed);
        Self(hasher)
    }

    pub fn below(&mut self, bound: usize) -> usize {
        self.0.write_u8(1);
        self.0.finish() as usize % bound
    }
}
