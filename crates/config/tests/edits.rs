//! An edit changes what it names, and nothing else.
#![cfg(test)]

use std::fs;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};
use toolscout_config::{ConfigFile, Error};

const JSON: &str = r#"// note 1
{
  "s": { // note 2
    // note 3
    "a": {"command": "x", /* inner */ "n": 1.50}, // note 4
    /* note 5 */ "b": {"command": "y"}
    // note 6
    , "c": {
      "command": "z"
    } // note 7
  },
  "list": ["p", "q"],
}
"#;

const TOML: &str = r#"# note 1
list = ["p", "q"] # note 2

# note 3
[s.a]
command = "x" # inner
n = 1.50

# note 4
[s.a.env]
K = "v"

# note 5
[other]
k = 1

# note 6
[s.b]
command = "y"
# note 7
"#;

const INLINE_TOML: &str = "list = []\ns = { a = { command = 'x' }, b.command = 'y' }\n";
const DOTTED_TOML: &str = "list = []\n[s]\na.command = 'x'\n# note 1\nb = { command = 'y' }\n";
const FLAT_JSON: &str = r#"{"s":{"a":{"command":"x"},"b":{"command":"y"}},"list":[]}"#;

fn file(name: &str, text: &str) -> ConfigFile {
    ConfigFile::of_bytes(name.as_ref(), Some(text.into())).unwrap()
}

#[test]
fn a_copy_keeps_its_spelling_and_comments() {
    for (name, text) in [("a.json", JSON), ("a.toml", TOML)] {
        let mut copy = file(name, "");
        copy.copy(&["deep", "er", "a"], &file(name, text), &["s", "a"]).unwrap();
        assert_eq!(copy.get(&["deep", "er", "a"]), file(name, text).get(&["s", "a"]));
        assert!(copy.text().contains("inner") && copy.text().contains("1.50"), "{}", copy.text());
        assert!(!copy.text().contains("note"), "{}", copy.text());
    }
}

#[test]
fn an_edit_that_no_client_would_see_is_refused() {
    for text in [r#"{"s": {}, "s": {}}"#, r#"{"s": {"a": 1, "a": 2}}"#, r#"{"s": []}"#] {
        assert!(matches!(
            file("a.json", text).set(&["s", "a"], &json!(3)),
            Err(Error::Edit { .. })
        ));
    }
}

#[test]
fn another_writer_is_noticed_and_keeps_its_change() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.json");
    let mut ours = ConfigFile::open(&path).unwrap();
    ours.set(&["ours"], &json!(1)).unwrap();
    fs::write(&path, "{}").unwrap();
    assert!(matches!(ours.save(), Err(Error::Changed { .. })));
    assert_eq!(fs::read_to_string(&path).unwrap(), "{}");
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[cfg(unix)]
#[test]
fn links_modes_and_encodings_are_kept() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let folder = tempfile::tempdir().unwrap();
    let (real, link) = (folder.path().join("real"), folder.path().join("link.json"));
    let utf16 = |text: &str| Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes));
    fs::write(&real, utf16("\u{feff}{\r\n\t\"é\": 1\r\n}")).unwrap();
    fs::set_permissions(&real, PermissionsExt::from_mode(0o640)).unwrap();
    symlink(&real, &link).unwrap();
    let mut file = ConfigFile::open(&link).unwrap();
    file.set(&["b"], &json!(2)).unwrap();
    file.save().unwrap();
    assert_eq!(fs::read(&real).unwrap(), utf16("\u{feff}{\r\n\t\"é\": 1,\r\n\t\"b\": 2\r\n}"));
    assert_eq!(fs::metadata(&real).unwrap().permissions().mode() & 0o777, 0o640);
    assert!(link.is_symlink());
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 300, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn edits_do_what_they_say_and_keep_every_comment(
        sample in 0..5usize,
        is_crlf: bool,
        edits in prop::collection::vec((0..5u8, "[a-d]", r#"[pq"\\\né.]{1,2}"#), 1..8),
    ) {
        let (name, text) =
            [("a.json", JSON), ("a.json", FLAT_JSON), ("a.toml", TOML), ("a.toml", INLINE_TOML), ("a.toml", DOTTED_TOML)][sample];
        let source = file(name, text);
        let mut file = file(name, &text.replace('\n', if is_crlf { "\r\n" } else { "\n" }));
        let mut expected = file.root().clone();
        for (edit, key, word) in edits {
            let keys = ["s", key.as_str()];
            let list = expected["list"].as_array_mut().unwrap();
            let at = list.iter().position(|item| *item == word);
            match edit {
                0 => {
                    expected["s"].as_object_mut().unwrap().remove(&key);
                    file.remove(&keys)
                }
                1 => {
                    expected["s"][&key] = json!({"args": [word], "env": {&word: 1}});
                    file.set(&keys, &expected["s"][&key])
                }
                2 => {
                    expected["s"][&key] = source.get(&["s", "a"]).clone();
                    file.copy(&keys, &source, &["s", "a"])
                }
                3 => {
                    list.extend(at.is_none().then(|| json!(word)));
                    file.push(&["list"], &word)
                }
                _ => {
                    at.map(|at| list.remove(at));
                    file.pull(&["list"], &word)
                }
            }.unwrap();
            let mut found = file.root().clone();
            // A TOML table with no heading of its own goes with its last member.
            found["s"] = Value::Object(found["s"].as_object().cloned().unwrap_or_default());
            prop_assert_eq!(&found, &expected, "{}", file.text());
        }
        prop_assert_eq!(file.text().matches("note").count(), text.matches("note").count(), "{}", file.text());
        if is_crlf && text.contains('\n') {
            prop_assert!(!file.text().replace("\r\n", "").contains('\n'));
        }
    }
}
