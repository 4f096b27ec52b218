//! One model's vectors on disk: a file of equal records that processes append to.
//!
//! A record is a hash of the text, a scale, the vector's bytes and a checksum. No text is stored.

use std::fs::File;
use std::io::{self, BufReader, Read, Write};
use std::path::PathBuf;

use toolscout_search::Vectors;

pub(crate) type Key = [u8; 16];

/// A file with this many records, most of them unused, starts again with the used ones.
const MANY_RECORDS: usize = 200_000;

pub(crate) fn key(text: &str) -> Key {
    blake3::hash(text.as_bytes()).as_bytes().first_chunk().copied().unwrap_or_default()
}

pub(crate) struct VectorCache {
    pub path: PathBuf,
    pub width: usize,
}

impl VectorCache {
    fn record_length(&self) -> usize {
        size_of::<Key>() + 4 + self.width + 4
    }

    /// Offers `take` each record's key and a way to read it. Returns how many records there are.
    pub fn scan(&self, mut take: impl FnMut(&Key, Record<'_>)) -> usize {
        let Ok(file) = File::open(&self.path) else { return 0 };
        let (mut reader, mut record) =
            (BufReader::with_capacity(1 << 18, file), vec![0; self.record_length()]);
        let mut count = 0;
        while reader.read_exact(&mut record).is_ok() {
            record.first_chunk().inspect(|key| take(key, Record(&record)));
            count += 1;
        }
        count
    }

    pub fn append(&self, keys: &[Key], vectors: &Vectors) -> io::Result<()> {
        let mut records = Vec::with_capacity(keys.len() * self.record_length());
        for (row, (key, scale)) in keys.iter().zip(&vectors.scales).enumerate() {
            let start = records.len();
            records.extend(
                [key, &scale.to_le_bytes()[..], bytemuck::cast_slice(vectors.row(row))].concat(),
            );
            records.extend(crc32fast::hash(&records[start..]).to_le_bytes());
        }
        let mut file = File::options().create(true).truncate(false).write(true).open(&self.path)?;
        file.lock()?;
        // A writer that was killed may have left part of a record, which would shift all later ones.
        let length = file.metadata()?.len();
        io::Seek::seek(
            &mut file,
            io::SeekFrom::Start(length - length % self.record_length() as u64),
        )?;
        file.write_all(&records)
    }

    pub fn prune(&self, records: usize, keys: &[Key], vectors: &Vectors) -> io::Result<()> {
        if records < MANY_RECORDS.max(4 * keys.len()) {
            return Ok(());
        }
        std::fs::remove_file(&self.path)?;
        self.append(keys, vectors)
    }
}

pub(crate) struct Record<'a>(&'a [u8]);

impl Record<'_> {
    /// Its scale and bytes, unless it is damaged.
    pub fn read(&self) -> Option<(f32, &[i8])> {
        let (body, checksum) = self.0.split_last_chunk()?;
        (crc32fast::hash(body) == u32::from_le_bytes(*checksum)).then_some(())?;
        let (scale, integers) = body.get(size_of::<Key>()..)?.split_first_chunk()?;
        Some((f32::from_le_bytes(*scale), bytemuck::cast_slice(integers)))
    }
}
