//! The forward pass of a BERT encoder. A batch is its texts' tokens end to end, with no padding.

use rten_gemm::{GemmExecutor, GemmInputA, GemmInputB, GemmOptions};
use rten_simd::{SimdOp, SimdUnaryOp};
use rten_tensor::Matrix;
use rten_vecmath::{Gelu, Normalize, NormalizeOptions, Softmax, Sum, SumSquareSub};

use crate::Error;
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

        let scratch = &mut Scratch::default();
        let (mut wide, mut attended, mut change) =
            (Vec::new(), vec![0.0; states.len()], Vec::new());
        for layer in &self.layers {
            layer.projection.apply(&states, &mut wide, scratch)?;
            let mut first = 0;
            for text in texts {
                let end = first + text.len();
                self.attend(
                    &wide[3 * first * width..3 * end * width],
                    &mut attended[first * width..end * width],
                )?;
                first = end;
            }
            layer.attended.apply(&attended, &mut change, scratch)?;
            add(&mut states, &change);
            layer.attended_norm.apply(&mut states);

            layer.widen.apply(&states, &mut wide, scratch)?;
            Gelu {}.map_mut(&mut wide);
            layer.narrow.apply(&wide, &mut change, scratch)?;
            add(&mut states, &change);
            layer.norm.apply(&mut states);
        }
        Ok(states)
    }

    /// Self-attention over one text.
    fn attend(&self, projected: &[f32], attended: &mut [f32]) -> Result<(), Error> {
        let width = self.shape.hidden_size;
        let (tokens, head_width) = (attended.len() / width, width / self.shape.num_attention_heads);
        let (mut shares, mut mixed) = (vec![0.0; tokens * tokens], vec![0.0; tokens * head_width]);
        for head in (0..width).step_by(head_width) {
            let [queries, keys, values] = [0, width, 2 * width].map(|part| {
                Matrix::from_slice_with_strides(
                    [tokens, head_width],
                    &projected[part + head..],
                    [3 * width, 1],
                )
                .map_err(Error::inference)
            });
            multiply(
                &mut shares,
                queries?,
                keys?.transposed(),
                (head_width as f32).sqrt().recip(),
            )?;
            for row in shares.chunks_exact_mut(tokens) {
                Softmax::new_mut(row).dispatch();
            }
            multiply(
                &mut mixed,
                Matrix::from_data([tokens, tokens], shares.as_slice()),
                values?,
                1.0,
            )?;
            for (token, own) in attended.chunks_exact_mut(width).zip(mixed.chunks_exact(head_width))
            {
                token[head..head + head_width].copy_from_slice(own);
            }
        }
        Ok(())
    }
}

fn multiply(output: &mut [f32], a: Matrix<'_>, b: Matrix<'_>, alpha: f32) -> Result<(), Error> {
    let (a, b) = (GemmInputA::Unpacked(a), GemmInputB::Unpacked(b));
    GemmExecutor::<f32>::new()
        .gemm(output, a, b, GemmOptions { alpha, ..GemmOptions::default() })
        .map_err(Error::inference)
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
