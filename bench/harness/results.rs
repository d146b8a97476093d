//! One language's measurements, their ratios, and the table that shows them.

use std::fmt;

use crate::measure::Measurement;

pub struct Table {
    pub language: &'static str,
    pub rows: Vec<Row>,
}

pub struct Row {
    pub program: String,
    pub dragoman: Measurement,
    /// The peers that ran the program and printed the right output.
    pub peers: Vec<(&'static str, Measurement)>,
}

impl Row {
    /// The fastest peer, and its time divided by Dragoman's.
    pub fn ratio(&self) -> Option<(&'static str, f64)> {
        let (name, fastest) = self.peers.iter().min_by(|(_, a), (_, b)| a.seconds.total_cmp(&b.seconds))?;
        Some((name, fastest.seconds / self.dragoman.seconds))
    }
}

impl Table {
    pub fn peers(&self) -> Vec<&'static str> {
        let mut names = Vec::new();
        for &(name, _) in self.rows.iter().flat_map(|row| &row.peers) {
            if !names.contains(&name) {
                names.push(name);
            }
        }
        names
    }

    /// The geometric mean, if every program has a ratio.
    pub fn mean_ratio(&self) -> Option<f64> {
        let logarithms: Option<f64> = self.rows.iter().map(|row| Some(row.ratio()?.1.ln())).sum();
        Some((logarithms? / self.rows.len() as f64).exp())
    }

    fn cells(&self) -> Vec<Vec<String>> {
        let peers = self.peers();
        let ratio = |ratio: Option<f64>| ratio.map_or("-".to_owned(), |ratio| format!("{ratio:.2}x"));
        let line =
            |first: &str, middle: Vec<String>, last: String| [vec![first.to_owned()], middle, vec![last]].concat();
        let names = ["dragoman"].iter().chain(&peers).map(|name| name.to_string());
        let mut lines = vec![line(self.language, names.collect(), "Ratio".into())];
        for row in &self.rows {
            let of_peer = |peer| row.peers.iter().find(|(name, _)| name == peer).map(|&(_, found)| found);
            let measurements = [Some(row.dragoman)].into_iter().chain(peers.iter().map(of_peer));
            lines.push(line(
                &row.program,
                measurements.map(cell).collect(),
                ratio(row.ratio().map(|(_, ratio)| ratio)),
            ));
        }
        lines.push(line("geometric mean", vec![String::new(); peers.len() + 1], ratio(self.mean_ratio())));
        lines
    }
}

fn cell(measurement: Option<Measurement>) -> String {
    match measurement {
        Some(Measurement { seconds, peak_bytes: Some(bytes) }) => format!("{seconds:.3} s, {:3} MiB", bytes >> 20),
        Some(Measurement { seconds, peak_bytes: None }) => format!("{seconds:.3} s"),
        None => "-".to_owned(),
    }
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut lines = self.cells();
        let width = |column: usize| lines.iter().map(|line| line[column].len()).max().unwrap_or(0);
        let widths: Vec<usize> = (0..lines[0].len()).map(width).collect();
        let rule = widths
            .iter()
            .enumerate()
            .map(|(column, &width)| "-".repeat(width - 1) + if column == 0 { "-" } else { ":" });
        lines.insert(1, rule.collect());
        for line in lines {
            write!(f, "| {:1$} |", line[0], widths[0])?;
            line.iter().zip(&widths).skip(1).try_for_each(|(cell, &width)| write!(f, " {cell:>width$} |"))?;
            writeln!(f)?;
        }
        Ok(())
    }
}
