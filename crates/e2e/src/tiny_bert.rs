//! A BERT model of seeded random numbers, in the files that a real one comes in.

use std::collections::BTreeMap;
use std::path::Path;
use std::{fs, io};

use serde_json::{Map, Value, json};

pub struct TinyBert {
    /// Each tensor's shape and numbers.
    tensors: BTreeMap<String, (Vec<usize>, Vec<f32>)>,
    random: u64,
}

impl TinyBert {
    /// No multiple of a vector register's width, so that kernels meet their remainders.
    pub const WIDTH: usize = 60;
    pub const HEADS: usize = 3;
    pub const LAYERS: usize = 2;
    const WIDE: usize = 100;
    const POSITIONS: usize = 128;

    pub fn new(seed: u64) -> Self {
        let (width, wide) = (Self::WIDTH, Self::WIDE);
        let mut model = Self { tensors: BTreeMap::new(), random: seed };
        let tables =
            [("word", vocabulary().len()), ("position", Self::POSITIONS), ("token_type", 2)];
        for (table, rows) in tables {
            model.draw(format!("embeddings.{table}_embeddings.weight"), &[rows, width], 0.0, 1.0);
        }
        model.draw_norm("embeddings");
        for layer in (0..Self::LAYERS).map(|number| format!("encoder.layer.{number}")) {
            for (part, outputs, inputs) in [
                ("attention.self.query", width, width),
                ("attention.self.key", width, width),
                ("attention.self.value", width, width),
                ("attention.output.dense", width, width),
                ("intermediate.dense", wide, width),
                ("output.dense", width, wide),
            ] {
                let spread = 2.0 / (inputs as f32).sqrt();
                model.draw(format!("{layer}.{part}.weight"), &[outputs, inputs], 0.0, spread);
                model.draw(format!("{layer}.{part}.bias"), &[outputs], 0.0, 0.3);
            }
            model.draw_norm(&format!("{layer}.attention.output"));
            model.draw_norm(&format!("{layer}.output"));
        }
        model
    }

    fn draw_norm(&mut self, name: &str) {
        self.draw(format!("{name}.LayerNorm.weight"), &[Self::WIDTH], 1.0, 0.3);
        self.draw(format!("{name}.LayerNorm.bias"), &[Self::WIDTH], 0.0, 0.3);
    }

    fn draw(&mut self, name: String, shape: &[usize], middle: f32, spread: f32) {
        let numbers = (0..shape.iter().product()).map(|_| {
            self.random = self.random.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            middle + spread * ((self.random >> 40) as f32 / (1 << 23) as f32 - 1.0)
        });
        let numbers = numbers.collect();
        self.tensors.insert(name, (shape.to_vec(), numbers));
    }

    pub fn tensor(&self, name: &str) -> &[f32] {
        &self.tensors[name].1
    }

    /// The tokens of a text of lower-case words: one for each letter.
    pub fn tokens(text: &str) -> Vec<usize> {
        let letters = text.split(' ').flat_map(|word| word.char_indices());
        let pieces = letters.map(|(at, c)| if at == 0 { c.into() } else { format!("##{c}") });
        let pieces = ["[CLS]".to_owned()].into_iter().chain(pieces).chain(["[SEP]".to_owned()]);
        let known = vocabulary();
        pieces.map(|piece| known.iter().position(|token| *token == piece).unwrap_or(0)).collect()
    }

    /// Each file's name and contents.
    pub fn files(&self) -> [(&'static str, Vec<u8>); 3] {
        let config = json!({
            "model_type": "bert", "hidden_act": "gelu", "layer_norm_eps": 1e-12,
            "hidden_size": Self::WIDTH, "intermediate_size": Self::WIDE,
            "num_attention_heads": Self::HEADS, "num_hidden_layers": Self::LAYERS,
            "max_position_embeddings": Self::POSITIONS,
            "type_vocab_size": 2, "vocab_size": vocabulary().len(),
        });
        [
            ("config.json", config.to_string().into()),
            ("tokenizer.json", tokenizer().to_string().into()),
            ("model.safetensors", self.safetensors()),
        ]
    }

    pub fn save(&self, folder: &Path) -> io::Result<()> {
        fs::create_dir_all(folder)?;
        self.files().iter().try_for_each(|(name, bytes)| fs::write(folder.join(name), bytes))
    }

    fn safetensors(&self) -> Vec<u8> {
        let (mut header, mut data) = (Map::new(), Vec::new());
        for (name, (shape, numbers)) in &self.tensors {
            let start = data.len();
            data.extend(numbers.iter().flat_map(|number| number.to_le_bytes()));
            let entry =
                json!({"dtype": "F32", "shape": shape, "data_offsets": [start, data.len()]});
            header.insert(name.clone(), entry);
        }
        let header = Value::Object(header).to_string();
        [&(header.len() as u64).to_le_bytes(), header.as_bytes(), &data].concat()
    }
}

const SPECIAL: [&str; 3] = ["[UNK]", "[CLS]", "[SEP]"];

fn vocabulary() -> Vec<String> {
    let letters = ('a'..='z').chain('0'..='9').flat_map(|c| [c.to_string(), format!("##{c}")]);
    SPECIAL.map(String::from).into_iter().chain(letters).collect()
}

fn tokenizer() -> Value {
    let added = (0..).zip(SPECIAL).map(|(id, token)| {
        json!({
            "id": id, "content": token, "special": true,
            "single_word": false, "lstrip": false, "rstrip": false, "normalized": false,
        })
    });
    let special = |token| json!({"SpecialToken": {"id": token, "type_id": 0}});
    let text = |id| json!({"Sequence": {"id": id, "type_id": 0}});
    json!({
        "version": "1.0", "truncation": null, "padding": null,
        "added_tokens": added.collect::<Value>(),
        "normalizer": {
            "type": "BertNormalizer", "clean_text": true, "handle_chinese_chars": true,
            "strip_accents": null, "lowercase": true,
        },
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "post_processor": {
            "type": "TemplateProcessing",
            "single": [special("[CLS]"), text("A"), special("[SEP]")],
            "pair": [special("[CLS]"), text("A"), special("[SEP]"), text("B"), special("[SEP]")],
            "special_tokens": {
                "[CLS]": {"id": "[CLS]", "ids": [1], "tokens": ["[CLS]"]},
                "[SEP]": {"id": "[SEP]", "ids": [2], "tokens": ["[SEP]"]},
            },
        },
        "decoder": {"type": "WordPiece", "prefix": "##", "cleanup": true},
        "model": {
            "type": "WordPiece", "unk_token": "[UNK]", "continuing_subword_prefix": "##",
            "max_input_chars_per_word": 100, "vocab": vocabulary().into_iter().zip(0..).collect::<Value>(),
        },
    })
}
