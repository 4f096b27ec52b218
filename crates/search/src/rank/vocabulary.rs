//! The words of a catalog, and which of them a misspelling meant.

use std::borrow::Cow;
use std::sync::OnceLock;

use foldhash::HashMap;

use crate::text::{is_stop_word, stem};

/// A stem's number in one [`Vocabulary`].
pub(crate) type TermId = u32;

/// A word this long may be two slips away from what was meant.
const LONG_WORD: usize = 9;

#[derive(Debug, Default)]
pub(crate) struct Vocabulary {
    terms: HashMap<Box<str>, TermId>,
    stems: Vec<Box<str>>,
    /// Each word's term, which a stop word lacks, and how often it is used.
    words: HashMap<Box<str>, (Option<TermId>, u32)>,
    /// The words of plain letters, by their first.
    spellings: OnceLock<[Vec<Spelling>; 26]>,
}

#[derive(Debug)]
struct Spelling {
    word: Box<str>,
    letters: u32,
    uses: u32,
}

impl Vocabulary {
    pub fn add(&mut self, word: &str) -> Option<TermId> {
        if let Some((term, uses)) = self.words.get_mut(word) {
            *uses = uses.saturating_add(1);
            return *term;
        }
        let term = (!is_stop_word(word)).then(|| {
            *self.terms.entry(stem(word).into()).or_insert_with_key(|stem| {
                self.stems.push(stem.clone());
                self.stems.len() as TermId - 1
            })
        });
        self.words.insert(word.into(), (term, 1));
        term
    }

    pub fn len(&self) -> usize {
        self.stems.len()
    }

    pub fn stem(&self, term: TermId) -> &str {
        &self.stems[term as usize]
    }

    pub fn of_stem(&self, stem: &str) -> Option<TermId> {
        self.terms.get(stem).copied()
    }

    pub fn of_word(&self, word: &str) -> Option<TermId> {
        self.words.get(word).map_or_else(|| self.of_stem(&stem(word)), |&(term, _)| term)
    }

    /// The stem of any folded word. Stemming is slow, and the catalog's words have been through it.
    pub fn stem_of<'a>(&'a self, word: &'a str) -> Cow<'a, str> {
        match self.words.get(word) {
            Some(&(Some(term), _)) => self.stem(term).into(),
            _ => stem(word),
        }
    }

    /// The commonest word of each term, by term.
    pub fn usual_words(&self) -> Vec<&str> {
        let mut usual = vec![(0, std::cmp::Reverse("")); self.len()];
        for (word, &(term, uses)) in &self.words {
            if let Some(best) = term.map(|term| &mut usual[term as usize]) {
                *best = (*best).max((uses, std::cmp::Reverse(word)));
            }
        }
        usual.into_iter().map(|(_, word)| word.0).collect()
    }

    /// The commonest of the closest words to a folded `typo`. First letters are seldom wrong.
    pub fn correct(&self, typo: &str) -> Option<&str> {
        let (first, letters) = letters(typo)?;
        let most = if typo.len() < LONG_WORD { 1 } else { 2 };
        let near = self.spellings()[first].iter().filter(|known| {
            known.word.len().abs_diff(typo.len()) <= most
                && (known.letters ^ letters).count_ones() as usize <= 2 * most
        });
        // Swapping or doubling letters is likelier than hitting a stray one.
        let ranked = near.map(|known| {
            let slips = strsim::osa_distance(typo, &known.word);
            (slips, known.letters != letters, std::cmp::Reverse(known.uses), &*known.word)
        });
        ranked.min().filter(|&(slips, ..)| slips <= most).map(|(.., word)| word)
    }

    fn spellings(&self) -> &[Vec<Spelling>; 26] {
        self.spellings.get_or_init(|| {
            let mut spellings: [Vec<_>; 26] = Default::default();
            for (word, &(term, uses)) in &self.words {
                if let Some((first, letters)) = letters(word).filter(|_| term.is_some()) {
                    spellings[first].push(Spelling { word: word.clone(), letters, uses });
                }
            }
            spellings
        })
    }
}

/// The first letter of a word of `a` to `z`, and a bit for each letter that it has.
fn letters(word: &str) -> Option<(usize, u32)> {
    let numbers = word.bytes().map(|byte| byte.is_ascii_lowercase().then(|| byte - b'a'));
    let all = numbers.clone().try_fold(0, |all, number| Some(all | 1 << number?))?;
    Some((numbers.flatten().next()?.into(), all))
}
