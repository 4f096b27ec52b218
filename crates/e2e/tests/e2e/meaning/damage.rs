//! Wrong and truncated files: each is fetched again, rebuilt or refused by name.

use std::fs;
use std::path::Path;

use super::*;

const FILES: [&str; 3] = ["config.json", "tokenizer.json", WEIGHTS];

fn truncate(path: &Path) {
    let bytes = fs::read(path).unwrap();
    fs::write(path, &bytes[..bytes.len() / 2 + 1]).unwrap();
}

#[test]
fn a_known_model_is_refused_if_the_hub_serves_other_files() {
    let (sandbox, _hub) = with_hub_model("english");
    let facts = ["english", "config.json", "SHA-256"];
    assert_mentions(&assert_search_is(&sandbox, "lexical").stderr, &facts);
    assert_mentions(&sandbox.run(&["model", "pull"]).expect_code(1).stderr, &facts);
    assert_eq!(sandbox.files_under("home"), Vec::<PathBuf>::new());
}

#[test]
fn a_wrong_cached_file_of_a_known_model_is_asked_for_again_or_named() {
    let (mut sandbox, hub) = with_hub_model("english");
    let cached = sandbox.path("hub/models--sentence-transformers--all-MiniLM-L6-v2");
    TinyBert::new(1).save(&cached.join("snapshots/other")).unwrap();
    fs::create_dir(cached.join("refs")).unwrap();
    fs::write(cached.join("refs/main"), "other").unwrap();
    sandbox.env("HF_HUB_CACHE", sandbox.path("hub").display());
    assert_search_is(&sandbox, "lexical");
    assert_eq!(hub.asked_for("config.json"), 1);

    sandbox.env("HF_HUB_OFFLINE", "1");
    assert_mentions(&assert_search_is(&sandbox, "lexical").stderr, &["other", "config.json"]);
}

#[test]
fn truncated_cached_files_are_fetched_again() {
    let (sandbox, hub) = with_hub_model(HUB_MODEL);
    assert_search_is(&sandbox, "hybrid");
    for file in FILES {
        truncate(&only_file(&sandbox, "home", file));
        assert_search_is(&sandbox, "hybrid");
        assert_eq!(hub.asked_for(file), 2);
    }
    FILES.iter().for_each(|file| truncate(&only_file(&sandbox, "home", file)));
    assert_search_is(&sandbox, "hybrid");
    assert_eq!(hub.asked_for("GET"), 9);
}

#[test]
fn a_broken_download_is_named_and_tried_again_by_the_next_search() {
    let (sandbox, hub) = with_hub_model(HUB_MODEL);
    let weights = hub.state().files.remove(WEIGHTS).unwrap();
    assert_mentions(&assert_search_is(&sandbox, "lexical").stderr, &[WEIGHTS, "404"]);
    hub.state().files.insert(WEIGHTS, weights.clone());
    hub.state().hangs_up = true;
    assert_mentions(&assert_search_is(&sandbox, "lexical").stderr, &[WEIGHTS]);
    hub.state().hangs_up = false;
    hub.state().files.insert(WEIGHTS, b"<html>Please log in</html>".into());
    assert_mentions(&assert_search_is(&sandbox, "lexical").stderr, &[WEIGHTS]);
    hub.state().files.insert(WEIGHTS, weights);
    assert_search_is(&sandbox, "hybrid");
}

#[test]
fn a_folders_truncated_or_missing_file_is_refused_by_name() {
    for file in FILES {
        let (sandbox, _) = with_folder_model(notebook());
        let path = sandbox.path("model").join(file);
        truncate(&path);
        assert_mentions(&assert_search_is(&sandbox, "lexical").stderr, &[file]);
        fs::remove_file(path).unwrap();
        assert_mentions(&assert_search_is(&sandbox, "lexical").stderr, &[file]);
    }
}

#[test]
fn a_config_that_does_not_fit_is_refused() {
    let (sandbox, _) = with_folder_model(notebook());
    let config = parse(&fs::read_to_string(sandbox.path("model/config.json")).unwrap());
    for (key, value, complaint) in [
        ("model_type", json!("gpt2"), "only BERT"),
        ("num_attention_heads", json!(0), "config.json"),
        ("num_hidden_layers", json!(3), "encoder.layer.2"),
        ("vocab_size", json!(1_u64 << 62), "word_embeddings"),
    ] {
        sandbox.write("model/config.json", config.clone().with(key, value));
        assert_mentions(&assert_search_is(&sandbox, "lexical").stderr, &[complaint]);
    }
}

#[test]
fn a_truncated_prepared_model_is_made_again() {
    let (sandbox, _) = with_folder_model(notebook());
    let sound = assert_search_is(&sandbox, "hybrid").stdout;
    let prepared = only_file(&sandbox, "toolscout/cache/models", ".safetensors");
    truncate(&prepared);
    assert_eq!(assert_search_is(&sandbox, "hybrid").stdout, sound);
    fs::write(prepared, "").unwrap();
    assert_eq!(assert_search_is(&sandbox, "hybrid").stdout, sound);
}

#[test]
fn a_prepared_model_with_a_wrong_byte_is_not_used_and_is_made_again() {
    let (sandbox, _) = with_folder_model(notebook());
    let sound = assert_search_is(&sandbox, "hybrid").stdout;
    let prepared = only_file(&sandbox, "toolscout/cache/models", ".safetensors");
    let mut bytes = fs::read(&prepared).unwrap();
    let among_the_weights = bytes.len() * 3 / 4;
    bytes[among_the_weights] ^= 0x40;
    fs::write(&prepared, bytes).unwrap();
    let name = prepared.file_name().unwrap().to_str().unwrap();
    assert_mentions(&assert_search_is(&sandbox, "lexical").stderr, &[name]);
    assert_eq!(assert_search_is(&sandbox, "hybrid").stdout, sound);
}

#[test]
fn damaged_vectors_are_encoded_again_once() {
    let (sandbox, _) = with_folder_model(notebook());
    let sound = assert_search_is(&sandbox, "hybrid").stdout;
    let path = vector_cache(&sandbox);
    let bytes = fs::read(&path).unwrap();
    let mut flipped = bytes.clone();
    flipped[24..64].iter_mut().for_each(|byte| *byte ^= 0x55);
    for damaged in [&flipped, &bytes[..bytes.len() / 2 + 1], &bytes[1..], b"junk"] {
        fs::write(&path, damaged).unwrap();
        assert_eq!(assert_search_is(&sandbox, "hybrid").stdout, sound);
        let mended = fs::read(&path).unwrap();
        assert_eq!(assert_search_is(&sandbox, "hybrid").stdout, sound);
        assert_eq!(fs::read(&path).unwrap(), mended);
    }
}

#[test]
fn a_name_that_is_no_model_is_explained() {
    let (sandbox, hub) = with_hub_model("englsh");
    assert_mentions(&assert_search_is(&sandbox, "lexical").stderr, &["englsh", "english"]);
    assert_mentions(status(&sandbox)["reason"].as_str().unwrap(), &["englsh"]);
    sandbox.run(&["model", "pull", "none"]).expect_code(0);
    assert_eq!(hub.asked_for("GET"), 0);
}
