//! A token count without a tokenizer, whose tables would cost more than the rest of a start.

/// Costs are in hundredths of a token.
const TOKEN: usize = 100;

/// About how many o200k tokens `text` takes, erring on the high side for ordinary words.
pub fn estimate_tokens(text: &str) -> usize {
    Cost::of(text).tokens()
}

/// An estimate before it is rounded, so that those of whole lines can be added.
#[derive(Clone, Copy, Debug)]
pub(super) struct Cost(usize);

impl Cost {
    pub fn of(text: &str) -> Self {
        Self(cost(text.as_bytes()))
    }

    pub fn and(self, text: &str) -> Self {
        Self(self.0 + cost(text.as_bytes()))
    }

    pub fn tokens(self) -> usize {
        self.0.div_ceil(TOKEN)
    }
}

fn cost(bytes: &[u8]) -> usize {
    let mut cost = 0;
    let mut at = 0;
    while at < bytes.len() {
        let (length, piece_cost) = match bytes[at] {
            b'a'..=b'z' | b'A'..=b'Z' => word(&bytes[at..], at > 0 && bytes[at - 1] == b' '),
            b'0'..=b'9' => {
                let digits = run(&bytes[at..], u8::is_ascii_digit);
                (digits, digits.div_ceil(3) * TOKEN)
            }
            b' ' => {
                let spaces = run(&bytes[at..], |&b| b == b' ');
                let joins_next = spaces == 1 && !bytes.get(at + 1).is_some_and(u8::is_ascii_digit);
                (spaces, if joins_next { 0 } else { TOKEN })
            }
            0x80..=0xbf => (1, 0),
            0xc0..=0xdf => (1, TOKEN / 2),
            0xe0..=0xef => (1, TOKEN),
            0xf0..=0xff => (1, 3 * TOKEN),
            _ => {
                let marks =
                    run(&bytes[at..], |b| b.is_ascii() && !b.is_ascii_alphanumeric() && *b != b' ');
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
    cost
}

fn run(bytes: &[u8], test: impl Fn(&u8) -> bool) -> usize {
    bytes.iter().take_while(|byte| test(byte)).count()
}

/// A bit for each of these lower-case letters, at its place in the alphabet counted from 1.
const fn letters(mut text: &[u8]) -> u32 {
    let mut bits = 0;
    while let [letter, rest @ ..] = text {
        (bits, text) = (bits | 1 << (*letter % 32), rest);
    }
    bits
}

/// The length and cost of the word that `text` opens with: capitals, then small letters. A common
/// word is one token. Length and spellings that English lacks both predict more.
fn word(text: &[u8], is_prose: bool) -> (usize, usize) {
    const VOWELS: u32 = letters(b"aeiouy");
    const RARE: u32 = letters(b"jkqxz");

    let (mut length, mut oddities, mut consonants, mut allows_capital) = (0, 0, 0_u32, true);
    for &byte in text {
        allows_capital &= byte.is_ascii_uppercase();
        if !(allows_capital | byte.is_ascii_lowercase()) {
            break;
        }
        // No branch but the one above, since each would be a guess.
        consonants = consonants << 1 | !VOWELS >> (byte % 32) & 1;
        oddities += usize::from(consonants & 7 == 7) + (RARE >> (byte % 32) & 1) as usize;
        length += 1;
    }
    let length_cost = match length {
        long @ 13.. => (long - 10) * 35,
        _ if is_prose => usize::saturating_sub(length, 6) * 8,
        _ => usize::saturating_sub(length, 4) * 14,
    };
    (length, TOKEN + length_cost + oddities * 30)
}
