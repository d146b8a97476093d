//! The ratios as a bar chart in SVG, readable on a light page and on a dark one.

use crate::results::Table;

const WIDTH: f64 = 720.0;
/// Where the bars start, and how long the longest is.
const LEFT: f64 = 150.0;
const LONGEST: f64 = 450.0;
const ROW: f64 = 20.0;

const STYLE: &str = "\
text { font: 13px system-ui, sans-serif; fill: #24292f; dominant-baseline: middle }
.title { font-weight: 600 } .name { text-anchor: end } .faint { fill: #6e7781 }
.page { fill: #fff } .faster { fill: #2f81f7 } .slower { fill: #d1772b } line { stroke: #6e7781; stroke-dasharray: 3 }
@media (prefers-color-scheme: dark) { text { fill: #e6edf3 } .faint { fill: #8b949e } .page { fill: #0d1117 } }";

pub fn draw(tables: &[Table]) -> String {
    let ratios = tables.iter().flat_map(|table| &table.rows).filter_map(|row| row.ratio());
    let scale = LONGEST / ratios.map(|(_, ratio)| ratio).fold(1.0, f64::max);
    let caption = "Speed against the fastest peer on each program. The dashed line is that peer.";
    let mut shapes = vec![text("faint", 10.0, ROW, caption)];
    let mut y = ROW;
    for table in tables {
        let Some(mean) = table.mean_ratio() else { continue };
        y += 1.6 * ROW;
        shapes.push(text("title", 10.0, y, &format!("{}: {mean:.1}x (geometric mean)", table.language)));
        let top = y + ROW / 2.0;
        for (row, (peer, ratio)) in table.rows.iter().filter_map(|row| Some((row, row.ratio()?))) {
            y += ROW;
            let (class, length) = (if ratio < 1.0 { "slower" } else { "faster" }, ratio * scale);
            shapes.push(text("name", LEFT - 8.0, y, &row.program));
            shapes
                .push(format!(r#"<rect class="{class}" x="{LEFT}" y="{}" width="{length:.1}" height="14"/>"#, y - 7.0));
            shapes.push(text("figure", LEFT + length.max(scale) + 6.0, y, &format!("{ratio:.1}x {peer}")));
        }
        shapes.push(format!(r#"<line x1="{0:.1}" x2="{0:.1}" y1="{top}" y2="{1}"/>"#, LEFT + scale, y + ROW / 2.0));
    }
    let size = format!(r#"width="{WIDTH}" height="{}""#, y + ROW);
    let head =
        format!(r#"<svg xmlns="http://www.w3.org/2000/svg" {size} viewBox="0 0 {WIDTH} {}" role="img">"#, y + ROW);
    format!(
        "{head}\n<title>{caption}</title>\n<style>\n{STYLE}\n</style>\n<rect class=\"page\" {size}/>\n{}\n</svg>\n",
        shapes.join("\n")
    )
}

fn text(class: &str, x: f64, y: f64, content: &str) -> String {
    format!(r#"<text class="{class}" x="{x:.1}" y="{y}">{}</text>"#, content.replace('&', "&amp;").replace('<', "&lt;"))
}
