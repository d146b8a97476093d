//! Real numbers, exact and inexact.

use std::cmp::Ordering;
use std::fmt;

use dashu_int::ops::{BitTest, DivRem, SquareRoot, UnsignedAbs};
use dashu_int::{IBig, Sign, UBig};
use dashu_ratio::Relaxed;

/// The widest exact result. One more multiplication at this size would take minutes.
const MAX_BITS: usize = 1 << 30;

#[derive(Debug, Clone, PartialEq)]
pub enum Real {
    Integer(IBig),
    /// In lowest terms, and never whole.
    Ratio(Relaxed),
    Float(f64),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ArithmeticError {
    DivisionByZero,
    NotFinite,
    TooLarge,
    /// Python's `ValueError`.
    Domain,
    /// Python's `OverflowError`.
    Range,
}

/// Which way a quotient is rounded.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Division {
    Truncate,
    Floor,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Rounding {
    Floor,
    Ceiling,
    Truncate,
    NearestEven,
}

impl Real {
    pub const ZERO: Real = Real::Integer(IBig::ZERO);

    pub fn is_exact(&self) -> bool {
        !matches!(self, Real::Float(_))
    }

    pub fn is_exact_zero(&self) -> bool {
        matches!(self, Real::Integer(integer) if integer.is_zero())
    }

    /// The nearest double.
    pub fn to_f64(&self) -> f64 {
        match self {
            Real::Integer(integer) => integer.to_f64().value(),
            Real::Ratio(ratio) => ratio.to_f64().value(),
            Real::Float(float) => *float,
        }
    }

    /// The same value as a fraction, which infinities and NaN lack.
    pub fn to_fraction(&self) -> Result<Relaxed, ArithmeticError> {
        match self {
            Real::Integer(integer) => Ok(integer.clone().into()),
            Real::Ratio(ratio) => Ok(ratio.clone()),
            Real::Float(float) => Relaxed::try_from(*float).map_err(|_| ArithmeticError::NotFinite),
        }
    }

    pub fn to_exact(&self) -> Result<Real, ArithmeticError> {
        self.to_fraction().map(Real::from)
    }

    pub fn add(&self, other: &Real) -> Real {
        // An exact zero changes nothing, not even the sign of -0.0.
        match (self, other) {
            (zero, sum) | (sum, zero) if zero.is_exact_zero() => sum.clone(),
            _ => self.combine(other, |a, b| a + b, |a, b| a + b, |a, b| a + b),
        }
    }

    pub fn subtract(&self, other: &Real) -> Real {
        self.combine(other, |a, b| a - b, |a, b| a - b, |a, b| a - b)
    }

    pub fn multiply(&self, other: &Real) -> Result<Real, ArithmeticError> {
        check_width(self.bits() + other.bits())?;
        Ok(self.combine(other, |a, b| a * b, |a, b| a * b, |a, b| a * b))
    }

    pub fn divide(&self, other: &Real) -> Result<Real, ArithmeticError> {
        if other.is_exact_zero() {
            Err(ArithmeticError::DivisionByZero)
        } else if self.is_exact() && other.is_exact() {
            Ok((self.to_fraction()? / other.to_fraction()?).into())
        } else {
            Ok((self.to_f64() / other.to_f64()).into())
        }
    }

    /// Compares without rounding either side, so that the order is transitive. NaN has no place in it.
    pub fn compare(&self, other: &Real) -> Option<Ordering> {
        match (self, other) {
            (Real::Integer(a), Real::Integer(b)) => Some(a.cmp(b)),
            (Real::Float(a), Real::Float(b)) => a.partial_cmp(b),
            (Real::Float(a), _) if !a.is_finite() => a.partial_cmp(&0.0),
            (_, Real::Float(b)) if !b.is_finite() => 0.0.partial_cmp(b),
            _ => Some(self.to_fraction().ok()?.cmp(&other.to_fraction().ok()?)),
        }
    }

    pub fn round(&self, rounding: Rounding) -> Real {
        match (self, rounding) {
            (Real::Integer(_), _) => self.clone(),
            (Real::Float(float), Rounding::Floor) => float.floor().into(),
            (Real::Float(float), Rounding::Ceiling) => float.ceil().into(),
            (Real::Float(float), Rounding::Truncate) => float.trunc().into(),
            (Real::Float(float), Rounding::NearestEven) => float.round_ties_even().into(),
            (Real::Ratio(ratio), Rounding::Floor) => ratio.floor().into(),
            (Real::Ratio(ratio), Rounding::Ceiling) => ratio.ceil().into(),
            (Real::Ratio(ratio), Rounding::Truncate) => ratio.trunc().into(),
            (Real::Ratio(ratio), Rounding::NearestEven) => {
                let away = ratio.round();
                let is_odd_tie = *ratio.denominator() == UBig::from(2u8) && away.bit(0);
                if is_odd_tie { ratio.trunc() } else { away }.into()
            }
        }
    }

    /// An exact number to a power that is not negative.
    pub fn power(&self, exponent: usize) -> Result<Real, ArithmeticError> {
        check_width(self.bits().saturating_sub(1).saturating_mul(exponent))?;
        let (numerator, denominator) = self.to_fraction()?.into_parts();
        let (numerator, denominator) = (numerator.pow(exponent), denominator.pow(exponent));
        Ok(if denominator.is_one() {
            numerator.into()
        } else {
            Real::Ratio(Relaxed::from_parts(numerator, denominator))
        })
    }

    /// The double nearest to the square root of an exact number's magnitude, which may itself be past any double.
    pub fn nearest_root(&self) -> Result<f64, ArithmeticError> {
        let (numerator, denominator) = self.to_fraction()?.into_parts();
        let numerator = numerator.unsigned_abs();
        let shift = 64 + denominator.bit_len().saturating_sub(numerator.bit_len());
        let (square, rest) = (numerator << (2 * shift)).div_rem(denominator);
        let root = square.sqrt();
        // A last bit that is set whenever digits were cut off keeps the one rounding right.
        let is_cut = !rest.is_zero() || root.sqr() != square;
        let scaled = IBig::from((root << 1) + UBig::from(u8::from(is_cut)));
        Ok(Relaxed::from_parts(scaled, UBig::ONE << (shift + 1)).to_f64().value())
    }

    fn bits(&self) -> usize {
        match self {
            Real::Integer(integer) => integer.bit_len(),
            Real::Ratio(ratio) => ratio.numerator().bit_len().max(ratio.denominator().bit_len()),
            Real::Float(_) => 0,
        }
    }

    fn combine(
        &self,
        other: &Real,
        integers: fn(&IBig, &IBig) -> IBig,
        fractions: fn(Relaxed, Relaxed) -> Relaxed,
        floats: fn(f64, f64) -> f64,
    ) -> Real {
        match (self, other) {
            (Real::Integer(a), Real::Integer(b)) => integers(a, b).into(),
            (Real::Ratio(a), Real::Ratio(b)) => fractions(a.clone(), b.clone()).into(),
            (Real::Ratio(a), Real::Integer(b)) => fractions(a.clone(), b.clone().into()).into(),
            (Real::Integer(a), Real::Ratio(b)) => fractions(a.clone().into(), b.clone()).into(),
            _ => floats(self.to_f64(), other.to_f64()).into(),
        }
    }
}

impl Division {
    /// The quotient and the remainder.
    pub fn apply(self, dividend: &IBig, divisor: &IBig) -> Result<(IBig, IBig), ArithmeticError> {
        if divisor.is_zero() {
            return Err(ArithmeticError::DivisionByZero);
        }
        let (quotient, remainder) = dividend.div_rem(divisor);
        let overshot =
            self == Division::Floor && !remainder.is_zero() && remainder.sign() * divisor.sign() == Sign::Negative;
        Ok(if overshot { (quotient - IBig::ONE, remainder + divisor) } else { (quotient, remainder) })
    }
}

pub fn check_width(bits: usize) -> Result<(), ArithmeticError> {
    if bits > MAX_BITS { Err(ArithmeticError::TooLarge) } else { Ok(()) }
}

impl From<IBig> for Real {
    fn from(integer: IBig) -> Self {
        Real::Integer(integer)
    }
}

impl From<i64> for Real {
    fn from(integer: i64) -> Self {
        Real::Integer(integer.into())
    }
}

impl From<f64> for Real {
    fn from(float: f64) -> Self {
        Real::Float(float)
    }
}

impl From<Relaxed> for Real {
    fn from(fraction: Relaxed) -> Self {
        let reduced = fraction.canonicalize();
        if reduced.is_int() { Real::Integer(reduced.into_parts().0) } else { Real::Ratio(reduced.relax()) }
    }
}

impl fmt::Display for ArithmeticError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            ArithmeticError::DivisionByZero => "division by zero",
            ArithmeticError::NotFinite => "an infinity or NaN has no exact value",
            ArithmeticError::TooLarge => "the exact result would have more than 2^30 bits",
            ArithmeticError::Domain => "math domain error",
            ArithmeticError::Range => "the number is too large for a double",
        })
    }
}
