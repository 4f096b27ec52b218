//! The figures as tables with bars.

use std::sync::LazyLock;

use anstyle::Style;
use toolscout_search::tidy;

use super::report::{Report, SEARCHES_IN_A_TASK};
use crate::output::{counted, grouped, table};
use crate::style::{ACCENT, DOUBTFUL, FAINT, GOOD, STRONG, Text, paint};

/// Bars take what a terminal leaves beside the names and figures: one that wraps would mislead.
static BAR_CELLS: LazyLock<usize> = LazyLock::new(|| {
    let columns = comfy_table::Table::new().width().map_or(usize::MAX, usize::from);
    columns.saturating_sub(52).clamp(4, 24)
});
const EIGHTHS: [&str; 8] = ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"];
const SHOWN_SERVERS: usize = 40;

pub fn draw(report: &Report) -> Text {
    if report.tools == 0 {
        return "There are no tools, so there is nothing to save.".into();
    }
    let note = format!(
        "Counted with {}, OpenAI's tokenizer; for other models this is an estimate.",
        report.tokenizer
    );
    let parts = [servers(report), tools(report), Some(totals(report)), Some(verdict(report))];
    Text::join(parts.into_iter().flatten(), "\n\n") + "\n" + paint(FAINT, note)
}

/// None for a plain list of tools, whose one server has no name.
fn servers(report: &Report) -> Option<Text> {
    report.servers.iter().find(|server| !server.name.is_empty())?;
    let (shown, rest) = report.servers.split_at(report.servers.len().min(SHOWN_SERVERS));
    let rows = shown.iter().map(|server| {
        [
            tidy::one_line(&server.name).into(),
            grouped(server.tools).into(),
            grouped(server.tokens).into(),
            percent(server.tokens, report.all_loaded).into(),
            bar(ACCENT, server.tokens, shown[0].tokens),
        ]
    });
    let others = (!rest.is_empty()).then(|| {
        let tokens = rest.iter().map(|server| server.tokens).sum();
        let tools = rest.iter().map(|server| server.tools).sum();
        let name = format!("{} more", grouped(rest.len()));
        let share = percent(tokens, report.all_loaded);
        [name, grouped(tools), grouped(tokens), share, String::new()].map(Text::from)
    });
    Some(table(["SERVER", "TOOLS", "TOKENS", "SHARE", ""], rows.chain(others)))
}

fn tools(report: &Report) -> Option<Text> {
    let most = report.heaviest_tools.first()?.tokens;
    let rows = report.heaviest_tools.iter().map(|tool| {
        [(&tool.name).into(), grouped(tool.tokens).into(), bar(ACCENT, tool.tokens, most)]
    });
    Some(table(["HEAVIEST TOOLS", "TOKENS", ""], rows))
}

fn totals(report: &Report) -> Text {
    let ways = [
        (format!("All {} loaded", counted(report.tools, "tool")), report.all_loaded, DOUBTFUL),
        ("Names only, as Claude Code".into(), report.names_only, ACCENT),
        ("Through toolscout".into(), report.through_toolscout, GOOD),
    ];
    let most = report.all_loaded.max(report.names_only).max(report.through_toolscout);
    let rows = ways.into_iter().map(|(way, tokens, style)| {
        let share = percent(tokens, report.context_window);
        [way.into(), grouped(tokens).into(), share.into(), bar(style, tokens, most)]
    });
    let window = format!("OF {}", grouped(report.context_window));
    table(["ON EVERY TURN", "TOKENS", &window, ""], rows)
}

fn verdict(report: &Report) -> Text {
    let saved = report.all_loaded.saturating_sub(report.through_toolscout);
    let saving = format!(
        "toolscout saves {} a turn ({}), and each search adds about {}",
        counted(saved, "token"),
        percent(saved, report.all_loaded),
        grouped(report.search_answer)
    );
    let mut text = match (report.deferral_pays, saved) {
        (true, _) => paint(GOOD.bold(), "Deferral pays:") + format!(" {saving}."),
        (false, 0) => paint(STRONG, "Deferral does not pay:") + " loading every tool costs less.",
        (false, _) => {
            let spent = counted(SEARCHES_IN_A_TASK, "search");
            paint(STRONG, "Deferral does not pay:") + format!(" {saving}; {spent} use that up.")
        }
    };
    if report.deferral_pays != report.defers {
        let mode = report.deferral_pays;
        text =
            text + format!("\nSet \"toolSearch\": \"{mode}\" under \"toolscout\" in the config.");
    }
    if report.always_loaded > 0 {
        let tokens = grouped(report.always_loaded);
        text = text + format!("\nEach figure includes {tokens} tokens of always-loaded tools.");
    }
    text
}

fn percent(part: usize, whole: usize) -> String {
    format!("{:.1}%", 100.0 * part as f64 / whole.max(1) as f64)
}

/// Anything above nothing shows.
fn bar(style: Style, value: usize, most: usize) -> Text {
    let eighths = (value * *BAR_CELLS * 8).div_ceil(most.max(1));
    paint(style, "█".repeat(eighths / 8) + EIGHTHS[eighths % 8])
}
