//! The numeric tower as plain Rust: integers, ratios, doubles, and complex numbers made of those.

mod format;
mod parse;
pub mod python;
mod real;

pub use real::{ArithmeticError, Division, Real, Rounding, check_width};

/// Any number. It is real when its imaginary part is an exact zero.
#[derive(Debug, Clone, PartialEq)]
pub struct Number {
    pub real: Real,
    pub imaginary: Real,
}

impl<T: Into<Real>> From<T> for Number {
    fn from(real: T) -> Self {
        Self { real: real.into(), imaginary: Real::ZERO }
    }
}

impl Number {
    /// A number whose parts are both exact or both inexact.
    pub fn rectangular(real: Real, imaginary: Real) -> Self {
        if imaginary.is_exact_zero() || real.is_exact() == imaginary.is_exact() {
            Self { real, imaginary }
        } else {
            Self { real: real.to_f64().into(), imaginary: imaginary.to_f64().into() }
        }
    }

    pub fn polar(magnitude: Real, angle: &Real) -> Self {
        if angle.is_exact_zero() {
            return magnitude.into();
        }
        let (sine, cosine) = angle.to_f64().sin_cos();
        Self::rectangular((magnitude.to_f64() * cosine).into(), (magnitude.to_f64() * sine).into())
    }

    pub fn is_real(&self) -> bool {
        self.imaginary.is_exact_zero()
    }

    pub fn add(&self, other: &Self) -> Self {
        Self::rectangular(self.real.add(&other.real), self.imaginary.add(&other.imaginary))
    }

    pub fn subtract(&self, other: &Self) -> Self {
        Self::rectangular(self.real.subtract(&other.real), self.imaginary.subtract(&other.imaginary))
    }

    pub fn multiply(&self, other: &Self) -> Result<Self, ArithmeticError> {
        let (a, b, c, d) = (&self.real, &self.imaginary, &other.real, &other.imaginary);
        Ok(match (self.is_real(), other.is_real()) {
            (true, true) => a.multiply(c)?.into(),
            (true, false) => Self::rectangular(a.multiply(c)?, a.multiply(d)?),
            (false, true) => Self::rectangular(a.multiply(c)?, b.multiply(c)?),
            (false, false) => {
                Self::rectangular(a.multiply(c)?.subtract(&b.multiply(d)?), a.multiply(d)?.add(&b.multiply(c)?))
            }
        })
    }

    pub fn divide(&self, other: &Self) -> Result<Self, ArithmeticError> {
        let (a, b, c, d) = (&self.real, &self.imaginary, &other.real, &other.imaginary);
        if other.is_real() {
            let imaginary = if self.is_real() { Real::ZERO } else { b.divide(c)? };
            return Ok(Self::rectangular(a.divide(c)?, imaginary));
        }
        // Smith's method divides by the larger part first, so that no square of a double overflows.
        let (scale, real, imaginary) = if c.to_f64().abs() >= d.to_f64().abs() && !c.is_exact_zero() {
            let ratio = d.divide(c)?;
            (c.add(&d.multiply(&ratio)?), a.add(&b.multiply(&ratio)?), b.subtract(&a.multiply(&ratio)?))
        } else {
            let ratio = c.divide(d)?;
            (d.add(&c.multiply(&ratio)?), a.multiply(&ratio)?.add(b), b.multiply(&ratio)?.subtract(a))
        };
        Ok(Self::rectangular(real.divide(&scale)?, imaginary.divide(&scale)?))
    }

    pub fn to_exact(&self) -> Result<Self, ArithmeticError> {
        Ok(Self::rectangular(self.real.to_exact()?, self.imaginary.to_exact()?))
    }

    pub fn to_inexact(&self) -> Self {
        Self::rectangular(self.real.to_f64().into(), self.imaginary.clone())
    }
}
