//! A token count without a tokenizer, whose tables would cost more than the rest of a start.

/// Costs are in hundredths of a token.
const TOKEN: usize = 100;

/// About how many o200k tokens `text` takes, erring on the high side for ordinary words.
pub fn estimate_tokens(text: &str) -> usize {
    let bytes = text.as_bytes();
    let mut cost = 0;
    let mut at = 0;
    while at < bytes.len() {
        let run = |from: usize, test: fn(&u8) -> bool| {
            bytes[from..].iter().take_while(|b| test(b)).count()
        };
        let (length, piece_cost) = match bytes[at] {
            b'a'..=b'z' | b'A'..=b'Z' => {
                let capitals = run(at, u8::is_ascii_uppercase);
                let length = capitals + run(at + capitals, u8::is_ascii_lowercase);
                let is_prose = at > 0 && bytes[at - 1] == b' ';
                (length, word_cost(&bytes[at..at + length], is_prose))
            }
            b'0'..=b'9' => {
                let digits = run(at, u8::is_ascii_digit);
                (digits, digits.div_ceil(3) * TOKEN)
            }
            b' ' => {
                let spaces = run(at, |&b| b == b' ');
                let joins_next = spaces == 1 && !bytes.get(at + 1).is_some_and(u8::is_ascii_digit);
                (spaces, if joins_next { 0 } else { TOKEN })
            }
            0x80..=0xbf => (1, 0),
            0xc0..=0xdf => (1, TOKEN / 2),
            0xe0..=0xef => (1, TOKEN),
            0xf0..=0xff => (1, 3 * TOKEN),
            _ => {
                let marks = run(at, |b| b.is_ascii() && !b.is_ascii_alphanumeric() && *b != b' ');
                let opens_word = marks == 1
                    && bytes.get(at + 1).is_some_and(u8::is_ascii_alphabetic)
                    && at > 0
                    && bytes[at - 1] != b' ';
                match bytes[at] {
                    b'_' | b'-' | b'.' if opens_word => (1, TOKEN / 5),
                    _ => (marks, TOKEN + marks.saturating_sub(3) * TOKEN * 2 / 5),
                }
            }
        };
        cost += piece_cost;
        at += length;
    }
    cost.div_ceil(TOKEN)
}

/// A common word is one token. Length and spellings that English lacks both predict more.
fn word_cost(word: &[u8], is_prose: bool) -> usize {
    let is_consonant = |b: &u8| !b"aeiouy".contains(&b.to_ascii_lowercase());
    let clusters = word.windows(3).filter(|letters| letters.iter().all(is_consonant)).count();
    let rare_letters = word.iter().filter(|b| b"jkqxz".contains(&b.to_ascii_lowercase())).count();
    let length_cost = match word.len() {
        long @ 13.. => (long - 10) * 35,
        length if is_prose => length.saturating_sub(6) * 8,
        length => length.saturating_sub(4) * 14,
    };
    TOKEN + length_cost + clusters * 30 + rare_letters * 30
}
