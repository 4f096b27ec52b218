/// How many o200k tokens `text` takes.
pub fn count_tokens(text: &str) -> usize {
    bpe_openai::o200k_base().count(text)
}
