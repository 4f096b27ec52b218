use crate::Object;

/// An outline that grows past this is no message envelope, so the rest is not kept.
const MAX_OUTLINE_BYTES: usize = 4096;

/// The top level of a JSON object, read piece by piece in constant memory, with each nested value
/// left empty. It tells whom to answer when a message cannot be parsed.
#[derive(Debug, Default)]
pub struct Outline {
    top_level: Vec<u8>,
    depth: usize,
    in_string: bool,
    escaped: bool,
}

impl Outline {
    pub fn of(bytes: &[u8]) -> Self {
        let mut outline = Self::default();
        outline.feed(bytes);
        outline
    }

    pub fn feed(&mut self, mut bytes: &[u8]) {
        while !bytes.is_empty() {
            let (piece, rest) = bytes.split_at(self.piece_length(bytes));
            let depth_before = self.depth;
            self.step(piece[0]);
            if depth_before.min(self.depth) <= 1 && self.top_level.len() < MAX_OUTLINE_BYTES {
                self.top_level.extend(piece.iter().take(MAX_OUTLINE_BYTES));
            }
            bytes = rest;
        }
    }

    /// One byte, or a whole run of plain text inside a string.
    fn piece_length(&self, bytes: &[u8]) -> usize {
        if !self.in_string || self.escaped {
            return 1;
        }
        memchr::memchr2(b'"', b'\\', bytes).unwrap_or(bytes.len()).max(1)
    }

    fn step(&mut self, byte: u8) {
        match byte {
            _ if self.escaped => self.escaped = false,
            b'"' => self.in_string = !self.in_string,
            _ if self.in_string => self.escaped = byte == b'\\',
            b'{' | b'[' => self.depth += 1,
            b'}' | b']' => self.depth = self.depth.saturating_sub(1),
            _ => {}
        }
    }

    /// The top-level members, if they form an object.
    pub fn members(&self) -> Option<Object<'_>> {
        Object::parse(str::from_utf8(&self.top_level).ok()?).ok()
    }
}
