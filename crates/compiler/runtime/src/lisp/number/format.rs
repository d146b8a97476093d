//! Numbers as text.

use std::fmt::Write;

use super::{Number, Real};
use crate::lisp::Dialect;

impl Number {
    /// The text that reads back as this number. The radix is from 2 to 36.
    pub fn to_text(&self, radix: u8, dialect: Dialect) -> String {
        let mut text = String::new();
        if self.is_real() || !self.real.is_exact_zero() {
            write_real(&self.real, radix, dialect, &mut text);
        }
        if !self.is_real() {
            let mut part = String::new();
            write_real(&self.imaginary, radix, Dialect::Scheme, &mut part);
            let sign = if part.starts_with(['+', '-']) { "" } else { "+" };
            let digits = if part == "1" || part == "-1" { &part[..part.len() - 1] } else { &part };
            let _ = write!(text, "{sign}{digits}i");
        }
        // Only decimal notation has a point, so other radixes spell a double as the fraction that it is.
        let has_fraction = |part: &Real| matches!(part, Real::Float(float) if float.is_finite());
        if radix != 10 && (has_fraction(&self.real) || has_fraction(&self.imaginary)) {
            text.insert_str(0, "#i");
        }
        text
    }
}

fn write_real(real: &Real, radix: u8, dialect: Dialect, text: &mut String) {
    let _ = match real {
        Real::Integer(integer) => write!(text, "{}", integer.in_radix(radix)),
        Real::Ratio(ratio) => {
            write!(text, "{}/{}", ratio.numerator().in_radix(radix), ratio.denominator().in_radix(radix))
        }
        Real::Float(float) => match real.to_exact() {
            Ok(exact) if radix != 10 => return write_real(&exact, radix, dialect, text),
            Ok(_) => write_finite(*float, dialect, text),
            Err(_) => text.write_str(match (dialect, float.is_nan(), *float > 0.0) {
                (Dialect::Scheme, true, _) => "+nan.0",
                (Dialect::Scheme, false, true) => "+inf.0",
                (Dialect::Scheme, false, false) => "-inf.0",
                (Dialect::Lisp, true, _) => "nan",
                (Dialect::Lisp, false, true) => "inf",
                (Dialect::Lisp, false, false) => "-inf",
            }),
        },
    };
}

/// The shortest digits that read back, laid out as Python does, or as most Schemes do.
fn write_finite(float: f64, dialect: Dialect, text: &mut String) -> std::fmt::Result {
    let scientific = evenly_rounded(float, format!("{float:e}"), |decimals| format!("{float:.decimals$e}"));
    let (digits, exponent) = scientific.split_once('e').unwrap_or((&scientific, "0"));
    let exponent: i32 = exponent.parse().unwrap_or(0);
    match (dialect, exponent) {
        (Dialect::Lisp, -4..16) | (Dialect::Scheme, -7..21) => {
            let positional = evenly_rounded(float, float.to_string(), |decimals| format!("{float:.decimals$}"));
            write!(text, "{positional}{}", if float.fract() == 0.0 { ".0" } else { "" })
        }
        (Dialect::Lisp, _) => write!(text, "{digits}e{exponent:+03}"),
        (Dialect::Scheme, _) => write!(text, "{digits}{}e{exponent:+}", if digits.contains('.') { "" } else { ".0" }),
    }
}

/// Where a double lies midway between two shortest forms, Rust takes the larger and Python the even one. Rust does
/// round to even when it is told the number of decimals.
fn evenly_rounded(float: f64, shortest: String, with_decimals: impl Fn(usize) -> String) -> String {
    const FEWEST_DIGITS_IN_A_TIE: usize = 16;
    let Some((_, fraction)) = shortest.split_once('.').filter(|_| shortest.len() > FEWEST_DIGITS_IN_A_TIE) else {
        return shortest;
    };
    let rounded = with_decimals(fraction.find('e').unwrap_or(fraction.len()));
    if rounded == shortest || rounded.parse() == Ok(float) { rounded } else { shortest }
}
