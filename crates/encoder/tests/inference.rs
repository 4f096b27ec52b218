//! The eight-bit forward pass, against BERT written out plainly in `f32`.

#![cfg(test)]

use std::sync::Arc;

use tempfile::TempDir;
use toolscout_config::Environment;
use toolscout_e2e::TinyBert;
use toolscout_encoder::{Error, Model, Pace, Source, Store};
use toolscout_search::{Encoder, Vectors};

const WIDTH: usize = TinyBert::WIDTH;
const TEXTS: [&str; 4] = [
    "a",
    "send a message",
    "message a send",
    "list the 20 open issues of one project by their age",
];

/// A row for each token.
type Rows = Vec<Vec<f32>>;

fn dot(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn dense(bert: &TinyBert, name: &str, rows: &Rows) -> Rows {
    let [weights, biases] = ["weight", "bias"].map(|part| bert.tensor(&format!("{name}.{part}")));
    let apply = |row: &Vec<f32>| {
        weights.chunks(row.len()).zip(biases).map(|(own, bias)| dot(own, row) + bias).collect()
    };
    rows.iter().map(apply).collect()
}

fn add_and_norm(bert: &TinyBert, name: &str, a: &Rows, b: &Rows) -> Rows {
    let [scales, biases] =
        ["weight", "bias"].map(|part| bert.tensor(&format!("{name}.LayerNorm.{part}")));
    let apply = |(a, b): (&Vec<f32>, &Vec<f32>)| {
        let mean = a.iter().chain(b).sum::<f32>() / WIDTH as f32;
        let row: Vec<_> = a.iter().zip(b).map(|(a, b)| a + b - mean).collect();
        let deviation = (dot(&row, &row) / WIDTH as f32).sqrt();
        (0..WIDTH).map(|i| row[i] / deviation * scales[i] + biases[i]).collect()
    };
    a.iter().zip(b).map(apply).collect()
}

fn attention([queries, keys, values]: [Rows; 3]) -> Rows {
    let size = WIDTH / TinyBert::HEADS;
    let attend = |query: &Vec<f32>| {
        let mut mixed = Vec::new();
        for head in (0..WIDTH).step_by(size).map(|start| start..start + size) {
            let likeness = |key: &Vec<f32>| dot(&query[head.clone()], &key[head.clone()]);
            let odds: Vec<_> =
                keys.iter().map(|key| (likeness(key) / (size as f32).sqrt()).exp()).collect();
            let mix = |i| odds.iter().zip(&values).map(|(odds, v)| odds * v[i]).sum::<f32>();
            mixed.extend(head.map(|i: usize| mix(i) / odds.iter().sum::<f32>()));
        }
        mixed
    };
    queries.iter().map(attend).collect()
}

/// The usual approximation, which is within 0.001 of GELU.
fn gelu(x: f32) -> f32 {
    0.5 * x * (1.0 + (0.797_884_6 * (x + 0.044_715 * x.powi(3))).tanh())
}

fn reference(bert: &TinyBert, text: &str) -> Rows {
    let row = |table: &str, row: usize| {
        &bert.tensor(&format!("embeddings.{table}_embeddings.weight"))[row * WIDTH..][..WIDTH]
    };
    let words: Rows = TinyBert::tokens(text).iter().map(|&id| row("word", id).to_vec()).collect();
    let place = |at| row("position", at).iter().zip(row("token_type", 0)).map(|(a, b)| a + b);
    let places = (0..words.len()).map(|at| place(at).collect()).collect();
    let mut states = add_and_norm(bert, "embeddings", &words, &places);
    for layer in 0..TinyBert::LAYERS {
        let name = |part: &str| format!("encoder.layer.{layer}.{part}");
        let projected = ["query", "key", "value"]
            .map(|part| dense(bert, &name(&format!("attention.self.{part}")), &states));
        let attended = dense(bert, &name("attention.output.dense"), &attention(projected));
        states = add_and_norm(bert, &name("attention.output"), &states, &attended);
        let mut wide = dense(bert, &name("intermediate.dense"), &states);
        wide.iter_mut().flatten().for_each(|x| *x = gelu(*x));
        let narrow = dense(bert, &name("output.dense"), &wide);
        states = add_and_norm(bert, &name("output"), &states, &narrow);
    }
    states
}

/// How far `got` is from `wanted`, as a share of that one's length.
fn error(got: &[f32], wanted: &[f32]) -> f32 {
    assert_eq!(got.len(), wanted.len());
    let difference: Vec<_> = got.iter().zip(wanted).map(|(a, b)| a - b).collect();
    (dot(&difference, &difference) / dot(wanted, wanted)).sqrt()
}

fn prepared(bert: &TinyBert) -> (TempDir, Arc<Model>) {
    let folder = TempDir::new().unwrap();
    bert.save(folder.path()).unwrap();
    let store = Store::new(&folder.path().join("cache"), &Environment::default());
    let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
    let model = runtime.block_on(store.pull(&Source::Folder(folder.path().into()), &|_, _| {}));
    (folder, model.unwrap())
}

fn vectors(model: &Model, texts: &[&str]) -> Vectors {
    let texts: Vec<_> = texts.iter().map(|&text| text.to_owned()).collect();
    model.vectors(&texts, Pace::Full, &|_, _| true).unwrap()
}

#[test]
fn every_tokens_state_is_close_to_the_reference() {
    for bert in [1, 2].map(TinyBert::new) {
        let (_folder, model) = prepared(&bert);
        for text in TEXTS {
            let (reading, wanted) = (model.read(text).unwrap(), reference(&bert, text));
            assert_eq!(reading.text.trim(), text);
            assert_eq!(reading.states.len(), wanted.len() * WIDTH);
            for (got, wanted) in reading.states.chunks(WIDTH).zip(&wanted) {
                assert!(error(got, wanted) < 0.05, "{text}: {}", error(got, wanted));
            }
        }
    }
}

#[test]
fn a_texts_vector_is_the_direction_of_its_mean_state() {
    let bert = TinyBert::new(3);
    let (_folder, model) = prepared(&bert);
    let all = vectors(&model, &TEXTS);
    for (wanted_row, text) in TEXTS.into_iter().enumerate() {
        let states = reference(&bert, text);
        let sum: Vec<f32> = (0..WIDTH).map(|i| states.iter().map(|row| row[i]).sum()).collect();
        let wanted: Vec<_> = sum.iter().map(|x| x / dot(&sum, &sum).sqrt()).collect();
        for (row, scale) in all.scales.iter().enumerate() {
            let got: Vec<_> = all.row(row).iter().map(|&x| f32::from(x) * scale).collect();
            let error = error(&got, &wanted);
            assert_eq!(error < 0.03, row == wanted_row, "{text} and row {row}: {error}");
        }
    }
}

#[test]
fn a_vector_does_not_depend_on_its_batch() {
    let bert = TinyBert::new(4);
    let [(_a, one), (_b, other)] = [prepared(&bert), prepared(&bert)];
    let together = vectors(&one, &TEXTS);
    for (row, text) in TEXTS.into_iter().enumerate() {
        assert_eq!(vectors(&other, &[text]).row(0), together.row(row), "{text}");
    }
}

#[test]
fn only_texts_that_are_not_cached_are_encoded() {
    let (_folder, model) = prepared(&TinyBert::new(5));
    let encoded = vectors(&model, &TEXTS);
    let mut texts = TEXTS.map(String::from).to_vec();
    let cached = model.vectors(&texts, Pace::Full, &|_, _| false).unwrap();
    assert_eq!((cached.integers, cached.scales), (encoded.integers, encoded.scales));

    texts.extend(["new".into(), "new".into()]);
    assert!(matches!(model.vectors(&texts, Pace::Full, &|_, _| false), Err(Error::Cancelled)));
    model.vectors(&texts, Pace::Full, &|_, of| of == 1).unwrap();
}
