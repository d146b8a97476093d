//! The written forms of numbers: R7RS's, and in the article's dialect also Python's.

use dashu_int::{IBig, UBig};
use dashu_ratio::Relaxed;

use super::{Number, Real};
use crate::lisp::Dialect;

/// The largest power of ten that `#e` spells out, so that a short token cannot ask for a huge number.
const MAX_EXACT_EXPONENT: u64 = 10_000;

#[derive(Clone, Copy)]
struct Notation {
    radix: u32,
    /// What an `#e` or `#i` prefix asks for.
    is_exact: Option<bool>,
}

impl Number {
    /// The number that `text` spells, in `radix` unless it has a prefix.
    pub fn parse(text: &str, radix: u32, dialect: Dialect) -> Option<Number> {
        if dialect == Dialect::Lisp
            && radix == 10
            && let Some(real) = parse_python(text)
        {
            return Some(real.into());
        }
        if !text.starts_with(|first: char| first.is_digit(radix) || "+-.#".contains(first)) || !text.is_ascii() {
            return None;
        }
        let text = text.to_ascii_lowercase();
        let (notation, body) = Notation::from_prefixes(&text, radix)?;
        match notation.real(body) {
            Some(real) => Some(real.into()),
            // `+i` and `1@2` stay symbols, as in the article.
            None if dialect == Dialect::Lisp && !body.starts_with(|first: char| first.is_ascii_digit()) => None,
            None => notation.complex(body),
        }
    }
}

/// What Python's `int` or `float` accepts.
fn parse_python(text: &str) -> Option<Real> {
    let bytes = text.as_bytes();
    let is_digit = |index: usize| bytes.get(index).is_some_and(u8::is_ascii_digit);
    if !text.match_indices('_').all(|(index, _)| is_digit(index.wrapping_sub(1)) && is_digit(index + 1)) {
        return None;
    }
    let text = text.replace('_', "");
    match digits(text.strip_prefix(['+', '-']).unwrap_or(&text), 10) {
        Some(magnitude) => Some(signed(magnitude, text.starts_with('-')).into()),
        None => text.parse::<f64>().ok().map(Real::from),
    }
}

impl Notation {
    fn from_prefixes(mut text: &str, default_radix: u32) -> Option<(Notation, &str)> {
        let (mut radix, mut is_exact) = (None, None);
        while let Some(rest) = text.strip_prefix('#') {
            let is_repeated = match rest.chars().next()? {
                'b' => radix.replace(2).is_some(),
                'o' => radix.replace(8).is_some(),
                'd' => radix.replace(10).is_some(),
                'x' => radix.replace(16).is_some(),
                letter @ ('e' | 'i') => is_exact.replace(letter == 'e').is_some(),
                _ => return None,
            };
            text = rest.get(1..).filter(|_| !is_repeated)?;
        }
        Some((Notation { radix: radix.unwrap_or(default_radix), is_exact }, text))
    }

    fn complex(self, text: &str) -> Option<Number> {
        if let Some((magnitude, angle)) = text.split_once('@') {
            let number = Number::polar(self.real(magnitude)?, &self.real(angle)?);
            return if self.is_exact == Some(true) { number.to_exact().ok() } else { Some(number) };
        }
        let parts = text.strip_suffix('i')?;
        // The last sign starts the imaginary part, unless it belongs to that part's exponent.
        parts.rmatch_indices(['+', '-']).take(2).find_map(|(index, sign)| {
            let (real, imaginary) = parts.split_at(index);
            let imaginary = if imaginary == sign { self.real(&format!("{sign}1"))? } else { self.real(imaginary)? };
            Some(Number::rectangular(if real.is_empty() { Real::ZERO } else { self.real(real)? }, imaginary))
        })
    }

    fn real(self, text: &str) -> Option<Real> {
        let is_negative = text.starts_with('-');
        let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
        let float = |magnitude: f64| Real::Float(if is_negative { -magnitude } else { magnitude });
        match unsigned {
            "inf.0" | "nan.0" if unsigned == text || self.is_exact == Some(true) => return None,
            "inf.0" => return Some(float(f64::INFINITY)),
            "nan.0" => return Some(Real::Float(f64::NAN)),
            _ => {}
        }
        let magnitude: Real = if let Some(integer) = digits(unsigned, self.radix) {
            IBig::from(integer).into()
        } else if let Some((numerator, denominator)) = unsigned.split_once('/') {
            let denominator = digits(denominator, self.radix).filter(|denominator| !denominator.is_zero())?;
            Relaxed::from_parts(digits(numerator, self.radix)?.into(), denominator).into()
        } else {
            self.decimal(unsigned)?
        };
        Some(match magnitude {
            _ if self.is_exact == Some(false) || !magnitude.is_exact() => float(magnitude.to_f64()),
            _ if is_negative => Real::ZERO.subtract(&magnitude),
            _ => magnitude,
        })
    }

    fn decimal(self, text: &str) -> Option<Real> {
        let (mantissa, exponent) = text.split_once(['e', 's', 'f', 'd', 'l']).unwrap_or((text, "0"));
        if self.radix != 10 || !mantissa.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.') {
            return None;
        }
        let float: f64 = format!("{mantissa}e{exponent}").parse().ok()?;
        if self.is_exact != Some(true) {
            return Some(float.into());
        }
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let exponent = exponent.parse::<i64>().ok().filter(|exponent| exponent.unsigned_abs() <= MAX_EXACT_EXPONENT)?;
        let ten_to = |power: i64| UBig::from(10u8).pow(power.max(0) as usize);
        let numerator = digits(&format!("{whole}{fraction}"), 10)? * ten_to(exponent);
        Some(Relaxed::from_parts(numerator.into(), ten_to(fraction.len() as i64) * ten_to(-exponent)).into())
    }
}

fn digits(text: &str, radix: u32) -> Option<UBig> {
    text.chars().all(|digit| digit.is_digit(radix)).then(|| UBig::from_str_radix(text, radix).ok())?
}

fn signed(magnitude: UBig, is_negative: bool) -> IBig {
    if is_negative { -magnitude } else { magnitude.into() }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn reread(text: &str, dialect: Dialect) -> Option<String> {
        Number::parse(text, 10, dialect).map(|number| number.to_text(10, dialect))
    }

    #[test]
    fn scheme_numbers_read_and_print() {
        for (text, printed) in [
            ("-6/4", "-3/2"),
            ("#e1.25e1", "25/2"),
            ("#x#i-1/10", "-0.0625"),
            ("1e21", "1.0e+21"),
            ("1e-2+1e+2i", "0.01+100.0i"),
            ("-i", "-i"),
            ("2@0", "2"),
            ("+inf.0-nan.0i", "+inf.0+nan.0i"),
        ] {
            assert_eq!(reread(text, Dialect::Scheme).as_deref(), Some(printed));
        }
        for text in ["", "+", ".", "1/0", "1e", "1_0", "inf.0", "#e+inf.0", "#x#x1", "1+", "#e1e99999999", "#é"] {
            assert_eq!(reread(text, Dialect::Scheme), None, "{text}");
        }
    }

    #[test]
    fn the_articles_numbers_are_pythons() {
        for (text, printed) in [
            ("1_000", "1000"),
            ("-Infinity", "-inf"),
            ("1e16", "1e+16"),
            ("0.00001", "1e-05"),
            ("900719925474099.25", "900719925474099.2"),
        ] {
            assert_eq!(reread(text, Dialect::Lisp).as_deref(), Some(printed));
        }
        for text in ["_1", "1_", "1__0", "1_.0", "+i", "info"] {
            assert_eq!(reread(text, Dialect::Lisp), None, "{text}");
        }
    }

    #[test]
    fn every_double_reads_back_in_every_radix() {
        let mut bits = 0x9e37_79b9_7f4a_7c15_u64;
        for _ in 0..500 {
            bits = bits.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            let number = Number::from(f64::from_bits(bits & !(1 << 52)));
            for (radix, dialect) in [(10, Dialect::Scheme), (10, Dialect::Lisp), (2, Dialect::Scheme)] {
                assert_eq!(Number::parse(&number.to_text(radix, dialect), radix.into(), dialect), Some(number.clone()));
            }
        }
    }
}
