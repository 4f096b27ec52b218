//! A model's weights in eight bits: made once from its files, then mapped.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use memmap2::Mmap;
use safetensors::tensor::{Metadata, TensorView};
use safetensors::{Dtype, SafeTensors};
use serde::Deserialize;

use crate::Error;
use crate::error::in_file;
use crate::source::{CONFIG, TOKENIZER};

pub(crate) const WORDS: &str = "embeddings.word_embeddings.weight";

/// The CRC-32 of each other tensor, combined by exclusive or so that their order is of no account.
const CHECKSUM: &str = "checksum";

/// The part of `config.json` that says how large the model is.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
pub(crate) struct Shape {
    pub hidden_size: usize,
    pub intermediate_size: usize,
    pub num_attention_heads: usize,
    pub num_hidden_layers: usize,
    pub max_position_embeddings: usize,
    pub type_vocab_size: usize,
    pub vocab_size: usize,
    pub layer_norm_eps: f32,
}

impl Shape {
    fn read(config: &str) -> Result<Self, String> {
        let config: serde_json::Value =
            serde_json::from_str(config).map_err(|error| error.to_string())?;
        let positions = config["position_embedding_type"].as_str().unwrap_or("absolute");
        if config["model_type"] != "bert"
            || config["hidden_act"] != "gelu"
            || positions != "absolute"
        {
            return Err("only BERT models with GELU and absolute positions are supported".into());
        }
        let shape = Self::deserialize(config).map_err(|error| error.to_string())?;
        let sizes = [
            shape.hidden_size,
            shape.intermediate_size,
            shape.num_attention_heads,
            shape.max_position_embeddings,
            shape.type_vocab_size,
        ];
        let is_sound = sizes.iter().all(|size| (1..=1 << 15).contains(size))
            && shape.hidden_size.is_multiple_of(shape.num_attention_heads);
        is_sound.then_some(shape).ok_or_else(|| "its sizes do not fit together".into())
    }
}

#[allow(unsafe_code)]
fn map(path: &Path) -> Result<Mmap, Error> {
    let file = File::open(path).map_err(in_file(path))?;
    // SAFETY: a mapped file must not change. Model files are replaced by renaming, never rewritten.
    unsafe { Mmap::map(&file) }.map_err(in_file(path))
}

/// Writes a model's files to `target` as one, with each row of each large matrix as bytes and a scale.
pub(crate) fn quantize(
    [config, tokenizer, weights]: &[PathBuf; 3],
    target: &Path,
) -> Result<(), Error> {
    let config_text = std::fs::read_to_string(config).map_err(in_file(config))?;
    Shape::read(&config_text).map_err(in_file(config))?;
    let tokenizer_text = tokenizers::canonicalize_file(tokenizer).map_err(in_file(tokenizer))?;
    let texts = [(CONFIG, config_text), (TOKENIZER, tokenizer_text)];
    let mut tensors = Vec::from(
        texts.map(|(name, text)| (name.to_owned(), Dtype::U8, vec![text.len()], text.into_bytes())),
    );

    let source = map(weights)?;
    let unreadable =
        |error| in_file(weights)(format!("truncated, or no safetensors file ({error})"));
    for (name, tensor) in SafeTensors::deserialize(&source).map_err(unreadable)?.iter() {
        let name = name.strip_prefix("bert.").unwrap_or(name);
        match (tensor.dtype(), tensor.shape()) {
            (Dtype::F32, &[rows, columns])
                if columns > 0 && (name == WORDS || name.starts_with("encoder.")) =>
            {
                let (mut integers, mut scales) = (Vec::with_capacity(rows * columns), Vec::new());
                for row in tensor.data().chunks_exact(4 * columns) {
                    let largest = floats(row).fold(f32::MIN_POSITIVE, |most, x| most.max(x.abs()));
                    let scale = largest / 127.0;
                    integers.extend(floats(row).map(|x| (x / scale).round() as i8 as u8));
                    scales.extend(scale.to_le_bytes());
                }
                tensors.push((name.to_owned(), Dtype::I8, vec![rows, columns], integers));
                tensors.push((format!("{name}.scales"), Dtype::F32, vec![rows], scales));
            }
            (dtype, shape) => {
                tensors.push((name.to_owned(), dtype, shape.to_vec(), tensor.data().to_vec()))
            }
        }
    }
    let checksum = tensors.iter().fold(0, |all, (.., bytes)| all ^ crc32fast::hash(bytes));
    tensors.push((CHECKSUM.into(), Dtype::U32, vec![1], checksum.to_le_bytes().into()));
    let views = tensors.iter().map(|(name, dtype, shape, bytes)| {
        TensorView::new(*dtype, shape.clone(), bytes).map(|view| (name, view))
    });
    let views = views.collect::<Result<Vec<_>, _>>().map_err(in_file(weights))?;
    safetensors::serialize_to_file(views, None, target).map_err(in_file(target))?;
    File::options()
        .write(true)
        .open(target)
        .and_then(|file| file.sync_all())
        .map_err(in_file(target))
}

fn floats(bytes: &[u8]) -> impl Iterator<Item = f32> {
    bytes.as_chunks().0.iter().map(|&number| f32::from_le_bytes(number))
}

/// A file that [`quantize`] wrote.
pub(crate) struct Weights {
    pub shape: Shape,
    path: PathBuf,
    file: Arc<Mmap>,
    index: Metadata,
    data_start: usize,
}

impl Weights {
    pub fn open(path: &Path) -> Result<Self, Error> {
        let file = Arc::new(map(path)?);
        let (header_length, index) = SafeTensors::read_metadata(&file).map_err(in_file(path))?;
        let mut weights = Self {
            shape: Shape::default(),
            path: path.to_owned(),
            file,
            index,
            data_start: 8 + header_length,
        };
        weights.shape = Shape::read(weights.text(CONFIG)?).map_err(in_file(path))?;
        weights.find(CHECKSUM, Dtype::U32, 1)?;
        Ok(weights)
    }

    /// Reads the file past its mapping, so that checking it leaves nothing resident.
    pub fn verify(&self) -> Result<(), Error> {
        let checksum = || {
            let (mut file, mut buffer, mut all) = (File::open(&self.path)?, vec![0; 1 << 16], 0);
            for (_, tensor) in self.index.tensors().iter().filter(|(name, _)| *name != CHECKSUM) {
                let ((start, end), mut hash) = (tensor.data_offsets, crc32fast::Hasher::new());
                file.seek(SeekFrom::Start((self.data_start + start) as u64))?;
                for at in (start..end).step_by(buffer.len()) {
                    let length = buffer.len().min(end - at);
                    file.read_exact(&mut buffer[..length])?;
                    hash.update(&buffer[..length]);
                }
                all ^= hash.finalize();
            }
            std::io::Result::Ok(all.to_le_bytes())
        };
        let stored = &self.file[self.find(CHECKSUM, Dtype::U32, 1)?];
        let is_sound = checksum().map_err(in_file(&self.path))? == stored;
        is_sound.then_some(()).ok_or_else(|| in_file(&self.path)("its checksum differs"))
    }

    pub fn reopen(&self) -> Result<Self, Error> {
        Self::open(&self.path)
    }

    pub fn discard(&self) {
        std::fs::remove_file(&self.path).ok();
    }

    pub fn text(&self, name: &str) -> Result<&str, Error> {
        let length = self.index.info(name).and_then(|text| text.shape.first().copied());
        let bytes = &self.file[self.find(name, Dtype::U8, length.unwrap_or_default())?];
        str::from_utf8(bytes).map_err(in_file(&self.path))
    }

    fn find(&self, name: &str, dtype: Dtype, count: usize) -> Result<Range<usize>, Error> {
        let tensor = self.index.info(name);
        let tensor =
            tensor.filter(|t| t.dtype == dtype && t.shape.iter().product::<usize>() == count);
        let (start, end) = tensor.ok_or_else(|| Error::Tensor(name.to_owned()))?.data_offsets;
        Ok(self.data_start + start..self.data_start + end)
    }

    pub fn floats(&self, name: &str, count: usize) -> Result<Vec<f32>, Error> {
        Ok(floats(&self.file[self.find(name, Dtype::F32, count)?]).collect())
    }

    pub fn table(&self, name: &str, rows: usize, columns: usize) -> Result<Table, Error> {
        Ok(Table {
            integers: self.find(name, Dtype::I8, rows.saturating_mul(columns))?,
            scales: self.find(&format!("{name}.scales"), Dtype::F32, rows)?,
            file: self.file.clone(),
            columns,
        })
    }
}

/// A matrix that stays in its file, so that only the rows in use take memory.
pub(crate) struct Table {
    file: Arc<Mmap>,
    integers: Range<usize>,
    scales: Range<usize>,
    columns: usize,
}

impl Table {
    pub fn integers(&self) -> &[i8] {
        bytemuck::cast_slice(&self.file[self.integers.clone()])
    }

    pub fn scales(&self) -> impl Iterator<Item = f32> {
        floats(&self.file[self.scales.clone()])
    }

    pub fn row(&self, row: usize) -> Option<impl Iterator<Item = f32>> {
        let scale = f32::from_le_bytes(*self.file[self.scales.clone()].as_chunks().0.get(row)?);
        let integers = self.integers().chunks_exact(self.columns).nth(row)?;
        Some(integers.iter().map(move |&integer| f32::from(integer) * scale))
    }
}
