use serde_json::Value;
use toolscout_json::Raw;

/// What a reply has cost, in the backend's own terms.
#[derive(Clone, Debug, Default)]
pub struct Usage(Value);

impl Usage {
    fn sum(&self, keys: &[&str]) -> u64 {
        keys.iter().filter_map(|key| self.0[key].as_u64()).fold(0, u64::saturating_add)
    }

    /// All that the model read, cached or not.
    pub fn input_tokens(&self) -> u64 {
        self.sum(&["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"])
            .max(self.sum(&["prompt_tokens"]))
    }

    pub fn output_tokens(&self) -> u64 {
        self.sum(&["output_tokens"]).max(self.sum(&["completion_tokens"]))
    }
}

/// Sums the usage of rounds.
#[derive(Default)]
pub(crate) struct Tally {
    total: Value,
    last: Value,
    /// Of the round being read. Its later figures replace its earlier ones.
    open: Value,
}

impl Tally {
    pub(super) fn note(&mut self, usage: Option<Raw<'_>>) {
        let usage = usage
            .and_then(|usage| serde_json::from_str::<serde_json::Map<_, _>>(usage.text()).ok());
        for (key, figure) in usage.into_iter().flatten() {
            if !figure.is_null() || self.open.get(&key).is_none() {
                self.open[key] = figure;
            }
        }
    }

    pub(super) fn close_round(&mut self) {
        self.last = self.open.take();
        add(&mut self.total, &self.last);
    }

    /// The sum, for a client that has seen the rounds.
    pub fn json(&self) -> Option<String> {
        self.total.is_object().then(|| self.total.to_string())
    }

    /// The same with the input of the last round alone. A client that knows of no rounds takes the
    /// input for the size of its context, and would compact at a half or a third of its window.
    pub fn json_as_one_round(&self) -> Option<String> {
        let mut shown = self.total.clone();
        for (key, figure) in self.last.as_object().into_iter().flatten() {
            if ["input", "prompt", "cache"].iter().any(|word| key.contains(word)) {
                shown[key] = figure.clone();
            }
        }
        let (all, last) = self.totals();
        if let Some(tokens) = shown["total_tokens"].as_u64() {
            let earlier = all.input_tokens().saturating_sub(last.input_tokens());
            shown["total_tokens"] = tokens.saturating_sub(earlier).into();
        }
        if shown != self.total {
            shown["all_rounds"] = self.total.clone();
        }
        shown.is_object().then(|| shown.to_string())
    }

    /// The sum, and the last round's.
    pub fn totals(&self) -> (Usage, Usage) {
        (Usage(self.total.clone()), Usage(self.last.clone()))
    }
}

fn add(total: &mut Value, more: &Value) {
    match (&mut *total, more) {
        (Value::Object(total), Value::Object(more)) => {
            more.iter().for_each(|(key, more)| add(total.entry(key).or_insert(Value::Null), more));
        }
        (Value::Array(total), Value::Array(more)) => total.extend_from_slice(more),
        (Value::Number(one), Value::Number(other)) => {
            *total = match one.as_u64().zip(other.as_u64()) {
                Some((one, other)) => one.saturating_add(other).into(),
                None => {
                    (one.as_f64().unwrap_or_default() + other.as_f64().unwrap_or_default()).into()
                }
            };
        }
        (_, Value::Null) => {}
        _ => *total = more.clone(),
    }
}
