//! The forward pass of a BERT encoder. A batch is its texts' tokens end to end, with no padding.

use std::cell::RefCell;

use rten_simd::{SimdOp, SimdUnaryOp};
use rten_vecmath::{Gelu, Normalize, NormalizeOptions, Sum, SumSquareSub};

use crate::Error;
use crate::attention::Attention;
use crate::linear::{Linear, Scratch};
use crate::weights::{Shape, Table, WORDS, Weights};

pub(crate) struct Bert {
    pub shape: Shape,
    words: Table,
    /// With the first token type added in.
    positions: Vec<f32>,
    norm: Norm,
    layers: Vec<Layer>,
}

struct Layer {
    /// Queries, keys and values side by side.
    projection: Linear,
    attended: Linear,
    attended_norm: Norm,
    widen: Linear,
    narrow: Linear,
    norm: Norm,
}

struct Norm {
    scales: Vec<f32>,
    biases: Vec<f32>,
    epsilon: f32,
}

impl Bert {
    pub fn load(weights: &Weights) -> Result<Self, Error> {
        let shape = weights.shape;
        let Shape { hidden_size: width, intermediate_size: wide, .. } = shape;
        let norm = |name: &str| {
            Ok::<_, Error>(Norm {
                scales: weights.floats(&format!("{name}.LayerNorm.weight"), width)?,
                biases: weights.floats(&format!("{name}.LayerNorm.bias"), width)?,
                epsilon: shape.layer_norm_eps,
            })
        };
        let layer = |number| {
            let name = |part: &str| format!("encoder.layer.{number}.{part}");
            let linear = |parts: &[&str], outputs, inputs| {
                let (mut all, mut scales, mut biases) = (Vec::new(), Vec::new(), Vec::new());
                for part in parts {
                    let table =
                        weights.table(&format!("{}.weight", name(part)), outputs, inputs)?;
                    all.extend_from_slice(table.integers());
                    scales.extend(table.scales());
                    biases.extend(weights.floats(&format!("{}.bias", name(part)), outputs)?);
                }
                Ok::<_, Error>(Linear::new(&all, scales, biases))
            };
            let projections =
                ["attention.self.query", "attention.self.key", "attention.self.value"];
            Ok(Layer {
                projection: linear(&projections, width, width)?,
                attended: linear(&["attention.output.dense"], width, width)?,
                attended_norm: norm(&name("attention.output"))?,
                widen: linear(&["intermediate.dense"], wide, width)?,
                narrow: linear(&["output.dense"], width, wide)?,
                norm: norm(&name("output"))?,
            })
        };
        let layers = (0..shape.num_hidden_layers).map(layer).collect::<Result<_, Error>>()?;
        let mut positions = weights.floats(
            "embeddings.position_embeddings.weight",
            shape.max_position_embeddings * width,
        )?;
        let types = weights
            .floats("embeddings.token_type_embeddings.weight", shape.type_vocab_size * width)?;
        positions.chunks_exact_mut(width).for_each(|position| add(position, &types));
        let norm = norm("embeddings")?;
        // Mapped anew, so that the pages of the layers, which are copied by now, are let go.
        let words = weights.reopen()?.table(WORDS, shape.vocab_size, width)?;
        Ok(Self { shape, words, positions, norm, layers })
    }

    /// The last layer's state of every token of every text, in order.
    pub fn states(&self, texts: &[&[u32]]) -> Result<Vec<f32>, Error> {
        let width = self.shape.hidden_size;
        let mut states = Vec::new();
        for text in texts {
            for (&token, position) in text.iter().zip(self.positions.chunks_exact(width)) {
                let word = self.words.row(token as usize).ok_or(Error::UnknownToken(token))?;
                states.extend(word.zip(position).map(|(word, position)| word + position));
            }
        }
        self.norm.apply(&mut states);

        BUFFERS.with_borrow_mut(|buffers| {
            let mut layers = self.layers.iter();
            layers.try_for_each(|layer| layer.apply(&mut states, texts, self.shape, buffers))
        })?;
        Ok(states)
    }
}

/// What a pass needs besides its states. Fresh pages for each would cost as much as its attention.
#[derive(Default)]
struct Buffers {
    projected: Vec<f32>,
    attended: Vec<f32>,
    wide: Vec<f32>,
    change: Vec<f32>,
    scratch: Scratch,
}

thread_local!(static BUFFERS: RefCell<Buffers> = RefCell::default());

impl Layer {
    fn apply(
        &self,
        states: &mut [f32],
        texts: &[&[u32]],
        Shape { hidden_size: width, num_attention_heads: heads, .. }: Shape,
        Buffers { projected, attended, wide, change, scratch }: &mut Buffers,
    ) -> Result<(), Error> {
        self.projection.apply(states, projected, scratch)?;
        attended.resize(states.len(), 0.0);
        let mut start = 0;
        for text in texts {
            let end = start + text.len() * width;
            let (projected, attended) = (&projected[3 * start..3 * end], &mut attended[start..end]);
            Attention { projected, attended, width, heads }.dispatch();
            start = end;
        }
        self.attended.apply(attended, change, scratch)?;
        add(states, change);
        self.attended_norm.apply(states);

        self.widen.apply(states, wide, scratch)?;
        Gelu {}.map_mut(wide);
        self.narrow.apply(wide, change, scratch)?;
        add(states, change);
        self.norm.apply(states);
        Ok(())
    }
}

impl Norm {
    fn apply(&self, states: &mut [f32]) {
        for state in states.chunks_exact_mut(self.scales.len()) {
            let mean = Sum::new(state).dispatch() / state.len() as f32;
            let variance = SumSquareSub::new(state, mean).dispatch() / state.len() as f32;
            let options = NormalizeOptions {
                pre_scale_bias: mean,
                scale: (variance + self.epsilon).sqrt().recip(),
                element_scale: Some(&self.scales),
                element_bias: Some(&self.biases),
                bias: 0.0,
            };
            Normalize::new_mut(state, options).dispatch();
        }
    }
}

fn add(sums: &mut [f32], addends: &[f32]) {
    sums.iter_mut().zip(addends).for_each(|(sum, addend)| *sum += addend);
}
