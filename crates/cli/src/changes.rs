//! How tools differ from their pins, for a person to read.

use toolscout_search::tidy;
use toolscout_servers::Change;

/// Hidden characters are spelled out, since they may be the change.
pub fn describe(changes: &[Change]) -> String {
    let mut text = String::new();
    for change in changes {
        text += &format!("  {}: {}\n", tidy::escaped(&change.tool), tidy::escaped(&change.field));
        for (sign, value) in [('-', &change.before), ('+', &change.after)] {
            text.extend(value.iter().map(|value| format!("    {sign} {}\n", tidy::escaped(value))));
        }
    }
    text
}
