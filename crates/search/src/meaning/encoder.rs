//! What ranking needs of a model that turns text into vectors.

/// A sentence encoder whose vector for a text is the mean of its tokens' states.
pub trait Encoder: Send + Sync {
    /// Whether it reads more than English.
    fn is_multilingual(&self) -> bool;

    /// Whether a lower-case `word` is common enough to be a token of its own.
    fn knows(&self, word: &str) -> bool;

    /// `None` if the encoder has failed, which leaves the search lexical.
    fn read(&self, text: &str) -> Option<Reading>;

    /// Arranges `vectors` for being compared with others all at once.
    fn table(&self, vectors: &Vectors) -> Box<dyn Table>;
}

/// A text, token by token.
#[derive(Debug, Default)]
pub struct Reading {
    /// The tokens spelled out, with a space before each word.
    pub text: String,
    /// Where each token ends in `text`. Special tokens are empty.
    pub ends: Vec<usize>,
    /// Each token's state, end to end.
    pub states: Vec<f32>,
}

pub trait Table: Send + Sync {
    /// For each vector in `others`, its dot product with each of the table's.
    fn products(&self, others: &[f32]) -> Option<Vec<f32>>;
}

/// Vectors of one width, each as bytes and a scale.
#[derive(Clone, Debug, Default)]
pub struct Vectors {
    pub width: usize,
    pub integers: Vec<i8>,
    pub scales: Vec<f32>,
}

impl Vectors {
    pub fn new(width: usize) -> Self {
        Self { width, ..Self::default() }
    }

    pub fn push(&mut self, vector: &[f32]) {
        let scale = vector.iter().fold(f32::MIN_POSITIVE, |most, x| most.max(x.abs())) / 127.0;
        let factor = scale.recip();
        self.integers.extend(vector.iter().map(|x| (x * factor + 0.5_f32.copysign(*x)) as i8));
        self.scales.push(scale);
    }

    /// Adds the vector of length 1 that points as `vector` does.
    pub fn push_direction(&mut self, vector: &mut [f32]) {
        normalize(vector);
        self.push(vector);
    }

    pub fn row(&self, row: usize) -> &[i8] {
        &self.integers[row * self.width..][..self.width]
    }

    pub(crate) fn add_to(&self, sum: &mut [f32], row: usize, weight: f32) {
        let factor = weight * self.scales[row];
        sum.iter_mut().zip(self.row(row)).for_each(|(sum, &x)| *sum += factor * f32::from(x));
    }

    /// The dot product of one of these with the first of `other`.
    pub(crate) fn dot(&self, row: usize, other: &Self) -> f32 {
        let pairs = self.row(row).iter().zip(other.row(0));
        let sum: i32 = pairs.map(|(&a, &b)| i32::from(a) * i32::from(b)).sum();
        sum as f32 * self.scales[row] * other.scales[0]
    }
}

pub(crate) fn normalize(vector: &mut [f32]) {
    // Eight sums, since the order of a single one would keep it from being vectorised.
    let mut squares = [0.0; 8];
    for chunk in vector.chunks(8) {
        squares.iter_mut().zip(chunk).for_each(|(sum, x)| *sum += x * x);
    }
    let factor = squares.iter().sum::<f32>().sqrt().max(1e-9).recip();
    vector.iter_mut().for_each(|x| *x *= factor);
}

pub(crate) fn add(sum: &mut [f32], vector: &[f32], weight: f32) {
    sum.iter_mut().zip(vector).for_each(|(sum, x)| *sum += weight * x);
}
