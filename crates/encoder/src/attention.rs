//! Self-attention over one text. Its matrices are so small that a matrix library spends longer on
//! packing them than on multiplying.

use std::array;

use rten_simd::ops::{BitOps, FloatOps, NumOps};
use rten_simd::{Isa, Simd, SimdOp, SimdUnaryOp};
use rten_vecmath::Exp;

/// So many sums are kept going at once, which hides the latency of each.
const SUMS: usize = 8;

/// A smaller share would be a subnormal number, which is slow, and is as good as none.
const LEAST_EXPONENT: f32 = -60.0;

pub(crate) struct Attention<'a> {
    /// For each token its queries, keys and values, side by side.
    pub projected: &'a [f32],
    pub attended: &'a mut [f32],
    pub width: usize,
    pub heads: usize,
}

/// `SUMS` sums of vectors, each with factors of its own.
#[inline(always)]
fn weighted_sums<O: NumOps<f32>>(
    ops: O,
    count: usize,
    term: impl Fn(usize) -> (O::Simd, [f32; SUMS]),
) -> [O::Simd; SUMS] {
    let mut sums = [ops.zero(); SUMS];
    for step in 0..count {
        let (vector, factors) = term(step);
        for (sum, factor) in sums.iter_mut().zip(factors) {
            *sum = ops.mul_add(vector, ops.splat(factor), *sum);
        }
    }
    sums
}

impl SimdOp for Attention<'_> {
    type Output = ();

    /// Each lane of a vector is one token's query, so that no step has to add lanes up.
    #[inline(always)]
    fn eval<I: Isa>(self, isa: I) {
        let (Self { projected, attended, width, heads }, ops) = (self, isa.f32());
        let (tokens, head_width, lanes) = (attended.len() / width, width / heads, ops.len());
        let (padded, scale) =
            (tokens.next_multiple_of(lanes.max(SUMS)), (head_width as f32).sqrt().recip());
        // Both have a column for each query.
        let (mut queries, mut shares) =
            (vec![0.0; head_width * padded], vec![0.0; padded * padded]);
        for head in (0..width).step_by(head_width) {
            let part = |token: usize, part: usize| {
                &projected[(3 * token + part) * width + head..][..head_width]
            };
            for token in 0..tokens {
                let column = queries.chunks_exact_mut(padded).zip(part(token, 0));
                column.for_each(|(row, query)| row[token] = query * scale);
            }
            for column in (0..tokens).step_by(lanes) {
                for first in (0..tokens).step_by(SUMS) {
                    let keys: [_; SUMS] =
                        array::from_fn(|key| part((first + key).min(tokens - 1), 1));
                    let scores = weighted_sums(
                        ops,
                        head_width,
                        #[inline(always)]
                        |at| {
                            (
                                ops.load(&queries[at * padded + column..]),
                                array::from_fn(|key| keys[key][at]),
                            )
                        },
                    );
                    for (key, score) in (first..).zip(scores) {
                        ops.store(score, &mut shares[key * padded + column..]);
                    }
                }
                softmax(isa, &mut shares[column..tokens * padded], padded);
            }
            for start in (0..head_width).step_by(lanes) {
                let used = lanes.min(head_width - start);
                for first in (0..tokens).step_by(SUMS) {
                    let mixed = weighted_sums(
                        ops,
                        tokens,
                        #[inline(always)]
                        |key| {
                            let (values, shares) =
                                (&part(key, 2)[start..], &shares[key * padded + first..][..SUMS]);
                            let values = if used == lanes {
                                ops.load(values)
                            } else {
                                ops.load_pad(values).0
                            };
                            (values, array::from_fn(|query| shares[query]))
                        },
                    );
                    for (token, mixed) in (first..tokens).zip(mixed) {
                        let own = &mut attended[token * width + head + start..][..used];
                        match used == lanes {
                            true => ops.store(mixed, own),
                            false => own.copy_from_slice(&mixed.to_array().as_ref()[..used]),
                        }
                    }
                }
            }
        }
    }
}

/// Turns the scores that each row of `stride` starts with into shares that add up to 1 by column.
#[inline(always)]
fn softmax<I: Isa>(isa: I, rows: &mut [f32], stride: usize) {
    let ops = isa.f32();
    let (mut best, mut total) = (ops.splat(f32::MIN), ops.zero());
    for row in rows.chunks(stride) {
        best = ops.max(best, ops.load(row));
    }
    for row in rows.chunks_mut(stride) {
        let exponent = ops.max(ops.sub(ops.load(row), best), ops.splat(LEAST_EXPONENT));
        let weight = Exp::apply(isa, exponent);
        total = ops.add(total, weight);
        ops.store(weight, row);
    }
    let factor = ops.reciprocal(total);
    for row in rows.chunks_mut(stride) {
        ops.store(ops.mul(ops.load(row), factor), row);
    }
}
