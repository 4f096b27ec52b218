//! The targets as a chart: a bar for each ratio, from the figure that it is set against.

use super::figures::figure;
use super::targets::Verdict;

const WIDTH: usize = 900;
const TOP: usize = 56;
const ROW_HEIGHT: usize = 22;

/// The axis is logarithmic, and runs from here to there.
const RATIOS: (f64, f64) = (0.005, 20.);
const AXIS: (f64, f64) = (340., 880.);

const HOLDS: &str = "#2a78b5";
const MISSES: &str = "#d9730d";

fn place(ratio: f64) -> f64 {
    let share = (ratio.clamp(RATIOS.0, RATIOS.1) / RATIOS.0).log(RATIOS.1 / RATIOS.0);
    (AXIS.0 + share * (AXIS.1 - AXIS.0)).round()
}

fn text(x: f64, y: usize, anchor: &str, words: &str) -> String {
    format!(r#"<text x="{x}" y="{y}" text-anchor="{anchor}">{words}</text>"#)
}

fn upright(x: f64, from: usize, to: usize, style: &str) -> String {
    format!(r#"<path d="M{x} {from}V{to}" {style}/>"#)
}

pub fn draw(verdicts: &[Verdict]) -> String {
    let rows: Vec<_> = verdicts.iter().filter_map(|it| Some((it, it.ratio?))).collect();
    let bottom = TOP + rows.len() * ROW_HEIGHT;
    let (height, font) = (bottom + 12, r##"font-family="sans-serif" font-size="12" fill="#222""##);
    let legend = format!(
        r#"Ratio to the figure it is set against; left is better. <tspan fill="{HOLDS}">■</tspan> holds <tspan fill="{MISSES}">■</tspan> misses | target"#
    );
    let mut parts = vec![
        format!(
            r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" {font}>"#
        ),
        r##"<rect width="100%" height="100%" fill="#fff"/>"##.into(),
        text(AXIS.0, 20, "start", &legend),
    ];
    for ratio in [0.01, 0.1, 1., 10.] {
        parts.push(upright(place(ratio), TOP - 6, bottom, r##"stroke="#ccc""##));
        parts.push(text(place(ratio), TOP - 12, "middle", &format!("{ratio}×")));
    }
    for (number, (verdict, ratio)) in rows.into_iter().enumerate() {
        let (top, end, target) = (TOP + number * ROW_HEIGHT, place(ratio), place(verdict.limit));
        let (left, width) = (end.min(place(1.)), (end - place(1.)).abs());
        let colour = if verdict.holds == Some(true) { HOLDS } else { MISSES };
        let y = top + 4;
        parts.extend([
            text(AXIS.0 - 44., top + 15, "end", &verdict.path),
            text(AXIS.0 - 4., top + 15, "end", &figure(ratio)),
            format!(r#"<rect x="{left}" y="{y}" width="{width}" height="14" fill="{colour}"/>"#),
            upright(target, top + 1, top + ROW_HEIGHT - 1, r##"stroke="#000" stroke-width="2""##),
        ]);
    }
    parts.join("\n") + "\n</svg>\n"
}
