//! A catalog's vectors: from the cache where it has them, else encoded on several threads.

use std::sync::{Mutex, PoisonError};

use foldhash::HashMap;
use toolscout_search::Vectors;

use crate::vector_cache::{Key, key};
use crate::{Error, Model, Pace};

const MAX_TEXT_TOKENS: usize = 96;

/// About as many as stay in a core's cache from one layer to the next.
const BATCH_TOKENS: usize = 64;

/// How many texts are encoded between two writes to the cache.
const CHUNK_TEXTS: usize = 64;

impl Model {
    /// A vector of length 1 for each text. If some must be encoded, `go_on` is told how many of
    /// those are done, of how many, and can call the work off.
    pub fn vectors(
        &self,
        texts: &[String],
        pace: Pace,
        go_on: &(dyn Fn(usize, usize) -> bool + Sync),
    ) -> Result<Vectors, Error> {
        let width = self.cache.width;
        let keys: Vec<_> = texts.iter().map(|text| key(text)).collect();
        let mut wanted = HashMap::<Key, Vec<usize>>::default();
        keys.iter().enumerate().for_each(|(row, key)| wanted.entry(*key).or_default().push(row));
        let mut all = Vectors {
            width,
            integers: vec![0; texts.len() * width],
            scales: vec![0.0; texts.len()],
        };
        let records = self.cache.scan(|key, record| {
            if let Some((scale, integers)) = wanted.get(key).and_then(|_| record.read()) {
                fill(&mut all, &wanted.remove(key).unwrap_or_default(), scale, integers);
            }
        });
        let mut missing: Vec<_> = wanted.into_values().collect();
        missing.sort_unstable();
        if missing.is_empty() {
            return Ok(all);
        }

        go_on(0, missing.len()).then_some(()).ok_or(Error::Cancelled)?;
        let work = Mutex::new((missing.chunks(CHUNK_TEXTS), 0, &mut all));
        let work = || work.lock().unwrap_or_else(PoisonError::into_inner);
        let next = || work().0.next();
        let encode_chunks = || {
            while let Some(chunk) = next() {
                let vectors = self.encode(chunk.iter().map(|rows| texts[rows[0]].as_str()))?;
                let keys: Vec<_> = chunk.iter().map(|rows| keys[rows[0]]).collect();
                self.cache
                    .append(&keys, &vectors)
                    .unwrap_or_else(|error| tracing::debug!("cannot cache vectors: {error}"));
                let (_, done, all) = &mut *work();
                chunk
                    .iter()
                    .enumerate()
                    .for_each(|(new, rows)| fill(all, rows, vectors.scales[new], vectors.row(new)));
                *done += chunk.len();
                go_on(*done, missing.len()).then_some(()).ok_or(Error::Cancelled)?;
            }
            Ok::<_, Error>(())
        };
        // A few changed tools are waited for, so they must not be held back.
        let pace = if missing.len() <= CHUNK_TEXTS { Pace::Full } else { pace };
        self.load()?;
        std::thread::scope(|scope| {
            let lanes: Vec<_> = (0..pace.lanes())
                .map(|_| scope.spawn(|| pace.lane()?.install(encode_chunks)))
                .collect();
            lanes.into_iter().try_for_each(|lane| {
                lane.join().map_err(|_| Error::inference("the encoder failed"))?
            })
        })?;
        self.cache.prune(records, &keys, &all).ok();
        Ok(all)
    }

    fn encode<'a>(&self, texts: impl Iterator<Item = &'a str>) -> Result<Vectors, Error> {
        let (loaded, width) = (self.loaded()?, self.cache.width);
        let tokens = texts
            .map(|text| loaded.tokens(text, MAX_TEXT_TOKENS))
            .collect::<Result<Vec<_>, _>>()?;
        let (mut vectors, mut rest) = (Vectors::new(width), tokens.iter().peekable());
        while rest.peek().is_some() {
            let (mut batch, mut size) = (Vec::new(), 0);
            while let Some(text) = rest.next_if(|_| size < BATCH_TOKENS) {
                size += text.len();
                batch.push(text.as_slice());
            }
            let states = loaded.bert.states(&batch)?;
            let mut states = states.chunks_exact(width);
            for text in batch {
                let mut sum = vec![0.0; width];
                for state in states.by_ref().take(text.len()) {
                    sum.iter_mut().zip(state).for_each(|(sum, value)| *sum += value);
                }
                vectors.push_direction(&mut sum);
            }
        }
        Ok(vectors)
    }
}

fn fill(vectors: &mut Vectors, rows: &[usize], scale: f32, integers: &[i8]) {
    for &row in rows {
        vectors.scales[row] = scale;
        vectors.integers[row * vectors.width..][..vectors.width].copy_from_slice(integers);
    }
}
