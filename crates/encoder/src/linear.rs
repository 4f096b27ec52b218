//! A dense layer in eight-bit integers.

use rten_gemm::{GemmExecutor, GemmInputA, GemmInputB, GemmOptions, PackedBMatrix, QuantParams};
use rten_simd::{Isa, SimdOp};
use rten_tensor::Matrix;
use rten_vecmath::MinMax;

use crate::Error;

thread_local! {
    /// Making one asks the processor what it can do, which is slow in a virtual machine.
    static GEMM: GemmExecutor<u8, i8, i32> = GemmExecutor::new();
}

/// The kernels do the work for this many rows at once anyway, and store fewer by a slow path.
const TILE_ROWS: usize = 8;

pub(crate) struct Linear {
    weights: PackedBMatrix<i8>,
    scales: Vec<f32>,
    biases: Vec<f32>,
}

/// Buffers that outlive a layer, so that none allocates.
#[derive(Default)]
pub(crate) struct Scratch {
    quantized: Vec<u8>,
    zero_points: Vec<u8>,
    scales: Vec<f32>,
    sums: Vec<i32>,
}

impl Linear {
    /// `weights` has a row, and `scales` and `biases` a number, for each output.
    pub fn new(weights: &[i8], scales: Vec<f32>, biases: Vec<f32>) -> Self {
        let by_output = Matrix::from_data([scales.len(), weights.len() / scales.len()], weights);
        Self { weights: GEMM.with(|gemm| gemm.prepack_b(by_output.transposed())), scales, biases }
    }

    pub fn apply(
        &self,
        input: &[f32],
        output: &mut Vec<f32>,
        scratch: &mut Scratch,
    ) -> Result<(), Error> {
        let width = self.weights.rows();
        let rows = (input.len() / width).next_multiple_of(TILE_ROWS);
        // Processors without VNNI add pairs of products in 16 bits, which full bytes can overflow.
        let levels = if GEMM.with(GemmExecutor::may_saturate) { 127.0 } else { 255.0 };
        // Buffers only grow, since they would be filled with zeros each time they grew again.
        scratch.quantized.resize(scratch.quantized.len().max(rows * width), 0);
        scratch.sums.resize(scratch.sums.len().max(rows * self.scales.len()), 0);
        Quantize { input, width, levels, scratch }.dispatch();
        scratch.zero_points.resize(rows, 0);
        let quantized = Matrix::from_data([rows, width], &scratch.quantized[..rows * width]);
        let a_quant = Some(QuantParams { zero_point: &scratch.zero_points });
        GEMM.with(|gemm| {
            gemm.gemm(
                &mut scratch.sums[..rows * self.scales.len()],
                GemmInputA::Unpacked(quantized),
                GemmInputB::Packed(&self.weights),
                GemmOptions { a_quant, ..GemmOptions::default() },
            )
        })
        .map_err(Error::inference)?;
        output.resize(scratch.scales.len() * self.scales.len(), 0.0);
        Rescale { layer: self, scratch, output }.dispatch();
        Ok(())
    }
}

/// Gives each row its own range, so that a text's vector does not depend on the rest of its batch.
struct Quantize<'a> {
    input: &'a [f32],
    width: usize,
    levels: f32,
    scratch: &'a mut Scratch,
}

impl SimdOp for Quantize<'_> {
    type Output = ();

    #[inline(always)]
    fn eval<I: Isa>(self, isa: I) {
        /// Adding this leaves a small number, rounded, in the low bits. A cast would not vectorise.
        const ROUNDER: f32 = 12_582_912.0;

        let Scratch { quantized, zero_points, scales, .. } = self.scratch;
        zero_points.clear();
        scales.clear();
        for (row, bytes) in
            self.input.chunks_exact(self.width).zip(quantized.chunks_exact_mut(self.width))
        {
            let (low, high) = MinMax::new(row).eval(isa);
            let (low, high) = (low.min(0.0), high.max(0.0));
            // One level is spare, since the zero point is rounded up.
            let scale = ((high - low) / (self.levels - 1.0)).max(f32::MIN_POSITIVE);
            let (factor, zero_point) = (scale.recip(), (-low / scale).ceil());
            for (byte, value) in bytes.iter_mut().zip(row) {
                *byte = (value * factor + (zero_point + ROUNDER)).to_bits() as u8;
            }
            zero_points.push(zero_point as u8);
            scales.push(scale);
        }
    }
}

/// Turns integer sums back into numbers. As a `SimdOp` it is compiled for each instruction set.
struct Rescale<'a> {
    layer: &'a Linear,
    scratch: &'a Scratch,
    output: &'a mut [f32],
}

impl SimdOp for Rescale<'_> {
    type Output = ();

    #[inline(always)]
    fn eval<I: Isa>(self, _: I) {
        let Linear { scales, biases, .. } = self.layer;
        let rows = self.output.chunks_exact_mut(scales.len());
        let sums = self.scratch.sums.chunks_exact(scales.len());
        for ((row, sums), row_scale) in rows.zip(sums).zip(&self.scratch.scales) {
            for (((value, &sum), scale), bias) in row.iter_mut().zip(sums).zip(scales).zip(biases) {
                *value = sum as f32 * row_scale * scale + bias;
            }
        }
    }
}
