//! Lines on a pair of axes, as SVG.

use std::fmt;

use super::Escaped;

const COLOURS: [&str; 6] = ["var(--found)", "var(--bound)", "#1a9850", "#9b59b6", "#b8860b", "var(--faint)"];

/// The vertical axis starts at 0. The other is logarithmic if its values double, or more.
pub struct Chart {
    pub labels: [String; 2],
    pub lines: Vec<(String, Vec<[f64; 2]>)>,
}

impl fmt::Display for Chart {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let points = || self.lines.iter().flat_map(|(_, points)| points);
        let mut places: Vec<f64> = points().map(|point| point[0]).collect();
        places.sort_by(f64::total_cmp);
        places.dedup();
        let (Some(&first), Some(&last)) = (places.first(), places.last()) else { return Ok(()) };
        let is_geometric =
            places.len() > 2 && first > 0.0 && places.windows(2).all(|pair| pair[1] >= 2.0 * pair[0]);
        let scale = |value: f64| if is_geometric { value.ln() } else { value };
        let across = |value: f64| {
            50.0 + 500.0 * (scale(value) - scale(first)) / (scale(last) - scale(first)).max(1e-9)
        };
        let highest = points().map(|point| point[1]).fold(1e-9, f64::max);
        let decade = 10_f64.powf((highest / 5.0).log10().floor());
        let step = [1.0, 2.0, 5.0, 10.0]
            .into_iter()
            .map(|digit| digit * decade)
            .find(|step| step * 6.0 >= highest)
            .unwrap_or(highest);
        let (steps, [x_label, y_label]) = ((highest / step).ceil(), self.labels.each_ref().map(Escaped));
        let up = |value: f64| 230.0 - 200.0 * value / (steps * step);
        writeln!(
            out,
            "<svg class=alone viewBox='0 0 580 272' role=img aria-label='{y_label} against {x_label}'>"
        )?;
        for value in (0..=steps as usize).map(|count| count as f64 * step) {
            writeln!(
                out,
                "<path class=grid d='M50 {0:.1}H550'/><text class=end x=45 y={0:.1} dy=3>{1}</text>",
                up(value),
                value as f32
            )?;
        }
        for &value in places.iter().step_by(places.len().div_ceil(11)) {
            writeln!(
                out,
                "<path class=axis d='M{0:.1} 230v4'/><text x={0:.1} y=246>{value}</text>",
                across(value)
            )?;
        }
        writeln!(
            out,
            "<path class=axis d='M50 24V230H550'/><text x=300 y=265>{x_label}</text><text x=50 y=14>{y_label}</text>"
        )?;
        for ((_, points), colour) in self.lines.iter().zip(COLOURS.iter().cycle()) {
            let path: Vec<String> =
                points.iter().map(|&[x, y]| format!("{:.1} {:.1}", across(x), up(y))).collect();
            writeln!(out, "<path class=line style='stroke:{colour}' d='M{}'/>", path.join("L"))?;
            writeln!(out, "<path class=dots style='stroke:{colour}' d='M{}h0'/>", path.join("h0M"))?;
        }
        write!(out, "</svg>\n<p>")?;
        let key = |((name, _), colour): (&(String, _), &&str)| {
            write!(out, "<span style='color:{colour}'>●</span> {} ", Escaped(name))
        };
        self.lines.iter().zip(COLOURS.iter().cycle()).try_for_each(key)?;
        writeln!(out, "</p>")
    }
}
