//! Finds the punctuation of JSON 64 bytes at a time. It checks nothing: that is `serde_json`'s job,
//! done once for each message, after which any part of it can be split at a fraction of the cost.

use wide::u8x16;

const BLOCK: usize = 64;

/// A bit for each byte of a block that is such a mark, outside all strings.
#[derive(Clone, Copy)]
struct Marks {
    opening: u64,
    closing: u64,
    separating: u64,
}

/// What one block must know of the one before.
#[derive(Default)]
struct Scanner {
    /// 1 if it ended with a backslash that escapes.
    escapes_next: u64,
    /// All ones if it ended inside a string.
    in_string: u64,
}

impl Scanner {
    #[inline(always)]
    fn marks(&mut self, block: &[u8]) -> Marks {
        let mut padded = [b' '; BLOCK];
        let block: &[u8; BLOCK] = block.try_into().unwrap_or_else(|_| {
            padded[..block.len()].copy_from_slice(block);
            &padded
        });
        let escaped = self.escaped(find(block, |bytes| is(bytes, b'\\')));
        let outside = !self.strings(find(block, |bytes| is(bytes, b'"')) & !escaped);
        if outside == 0 {
            return Marks { opening: 0, closing: 0, separating: 0 };
        }
        // One bit is all that tells a square bracket from a curly one.
        Marks {
            opening: outside & find(block, |bytes| is(bytes | u8x16::splat(0x20), b'{')),
            closing: outside & find(block, |bytes| is(bytes | u8x16::splat(0x20), b'}')),
            separating: outside & find(block, |bytes| is(bytes, b',') | is(bytes, b':')),
        }
    }

    /// The bytes that a backslash escapes. Subtracting a run of backslashes from alternating bits
    /// borrows through it, which marks every other one of them wherever the run starts.
    #[inline(always)]
    fn escaped(&mut self, backslashes: u64) -> u64 {
        const ALTERNATING: u64 = 0xaaaa_aaaa_aaaa_aaaa;
        let own = backslashes & !self.escapes_next;
        let escaping = ((own << 1 | ALTERNATING).wrapping_sub(own) ^ ALTERNATING) & own;
        escaping << 1 | std::mem::replace(&mut self.escapes_next, escaping >> 63)
    }

    /// The bytes that have an odd number of quotes up to them.
    #[inline(always)]
    fn strings(&mut self, quotes: u64) -> u64 {
        let odd = [1, 2, 4, 8, 16, 32].into_iter().fold(quotes, |odd, by| odd ^ odd << by);
        let inside = odd ^ self.in_string;
        self.in_string = (inside >> 63).wrapping_neg();
        inside
    }
}

/// A bit for each byte of `block` that passes `test`.
#[inline(always)]
fn find(block: &[u8; BLOCK], test: impl Fn(u8x16) -> u8x16) -> u64 {
    let mut bits = 0;
    for (quarter, &bytes) in block.as_chunks::<16>().0.iter().enumerate() {
        bits |= u64::from(test(bytes.into()).to_bitmask()) << (16 * quarter);
    }
    bits
}

#[inline(always)]
fn is(bytes: u8x16, byte: u8) -> u8x16 {
    bytes.simd_eq(u8x16::splat(byte))
}

/// Gives `take` each item of a valid array, or each key and value of a valid object, for as long as
/// it returns `true`.
pub(crate) fn split<'a>(container: &'a str, mut take: impl FnMut(&'a str) -> bool) {
    let (mut scanner, mut depth, mut start) = (Scanner::default(), 0_isize, 1);
    for (number, block) in container.as_bytes().chunks(BLOCK).enumerate() {
        let Marks { opening, closing, separating } = scanner.marks(block);
        let mut unread = u64::MAX;
        while let marks @ 1.. =
            unread & (opening | closing | if depth > 1 { 0 } else { separating })
        {
            let mark = marks & marks.wrapping_neg();
            unread = !(mark | (mark - 1));
            depth += isize::from(mark & opening != 0) - isize::from(mark & closing != 0);
            if mark & separating != 0 || depth == 0 {
                let at = number * BLOCK + mark.trailing_zeros() as usize;
                let piece = container.get(start..at).unwrap_or_default().trim_ascii();
                if piece.is_empty() || !take(piece) {
                    return;
                }
                start = at + 1;
            }
        }
    }
}

/// Whether `json` nests arrays and objects more than `limit` deep.
pub fn nests_deeper_than(json: &str, limit: usize) -> bool {
    let (mut scanner, mut depth) = (Scanner::default(), 0_usize);
    json.len() > limit
        && json.as_bytes().chunks(BLOCK).any(|block| {
            let Marks { opening, closing, .. } = scanner.marks(block);
            let mut marks = opening | closing;
            while marks != 0 && depth <= limit {
                let opens = marks & marks.wrapping_neg() & opening != 0;
                depth = if opens { depth + 1 } else { depth.saturating_sub(1) };
                marks &= marks - 1;
            }
            depth > limit
        })
}

/// How many bytes `text` starts with that a JSON string holds as they are.
pub(crate) fn plain_length(text: &str) -> usize {
    let (chunks, rest) = text.as_bytes().as_chunks::<16>();
    for (number, &chunk) in chunks.iter().enumerate() {
        let bytes = u8x16::from(chunk);
        let controls = is(bytes & u8x16::splat(0xe0), 0);
        if let special @ 1.. = (controls | is(bytes, b'"') | is(bytes, b'\\')).to_bitmask() {
            return number * 16 + special.trailing_zeros() as usize;
        }
    }
    let is_plain = |&&byte: &&u8| byte >= b' ' && byte != b'"' && byte != b'\\';
    chunks.len() * 16 + rest.iter().take_while(is_plain).count()
}
