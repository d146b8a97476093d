//! The functions of Python's `math` module that work on doubles, with its results and errors.

use std::f64::consts::PI;

use super::{ArithmeticError, Real};

type Outcome = Result<f64, ArithmeticError>;

// Python takes these from the C library, where Rust has other formulas or none.
unsafe extern "C" {
    safe fn acosh(x: f64) -> f64;
    safe fn asinh(x: f64) -> f64;
    safe fn atanh(x: f64) -> f64;
    safe fn erf(x: f64) -> f64;
    safe fn erfc(x: f64) -> f64;
    safe fn ldexp(x: f64, exponent: i32) -> f64;
    safe fn nextafter(x: f64, toward: f64) -> f64;
    safe fn remainder(x: f64, y: f64) -> f64;
}

/// Python's `float`, which refuses an integer that no double is near.
pub fn to_float(real: &Real) -> Outcome {
    Some(real.to_f64()).filter(|float| float.is_finite() || !real.is_exact()).ok_or(ArithmeticError::Range)
}

/// The function called `name`, if it has one parameter.
pub fn unary(name: &str, argument: &Real) -> Option<Outcome> {
    let (function, can_overflow): (fn(f64) -> f64, bool) = match name {
        "log" => return Some(logarithm(f64::ln, argument)),
        "log2" => return Some(logarithm(f64::log2, argument)),
        "log10" => return Some(logarithm(f64::log10, argument)),
        "acos" => (f64::acos, false),
        "acosh" => (|x| acosh(x), false),
        "asin" => (f64::asin, false),
        "asinh" => (|x| asinh(x), false),
        "atan" => (f64::atan, false),
        "atanh" => (|x| atanh(x), false),
        "cbrt" => (f64::cbrt, false),
        "cos" => (f64::cos, false),
        "cosh" => (f64::cosh, true),
        "erf" => (|x| erf(x), false),
        "erfc" => (|x| erfc(x), false),
        "exp" => (f64::exp, true),
        "exp2" => (f64::exp2, true),
        "expm1" => (f64::exp_m1, true),
        "gamma" => (gamma, true),
        "lgamma" => (log_gamma, true),
        "log1p" => (f64::ln_1p, false),
        "sin" => (f64::sin, false),
        "sinh" => (f64::sinh, true),
        "sqrt" => (f64::sqrt, false),
        "tan" => (f64::tan, false),
        "tanh" => (f64::tanh, false),
        "ulp" => (unit_in_last_place, false),
        _ => return None,
    };
    Some(to_float(argument).and_then(|x| checked(function(x), &[x], can_overflow)))
}

/// The function called `name`, if it has two parameters.
pub fn binary(name: &str, x: f64, y: f64) -> Option<Outcome> {
    Some(match name {
        "atan2" => Ok(x.atan2(y)),
        "copysign" => Ok(x.copysign(y)),
        "fmod" => checked(x % y, &[x, y], false),
        "ldexp" => checked(ldexp(x, y as i32), &[x], true),
        "nextafter" => Ok(nextafter(x, y)),
        "pow" => checked(x.powf(y), &[x, y], x != 0.0),
        "remainder" => checked(remainder(x, y), &[x, y], false),
        _ => return None,
    })
}

/// A NaN or an infinity is an error unless an argument was one already.
fn checked(result: f64, arguments: &[f64], can_overflow: bool) -> Outcome {
    if result.is_nan() && !arguments.iter().any(|argument| argument.is_nan()) {
        Err(ArithmeticError::Domain)
    } else if result.is_infinite() && arguments.iter().all(|argument| argument.is_finite()) {
        Err(if can_overflow { ArithmeticError::Range } else { ArithmeticError::Domain })
    } else {
        Ok(result)
    }
}

/// A logarithm also takes integers that are too large for a double.
fn logarithm(function: fn(f64) -> f64, argument: &Real) -> Outcome {
    use dashu_int::ops::BitTest;
    match (to_float(argument), argument) {
        (Err(_), Real::Integer(integer)) => {
            let bits = integer.bit_len();
            let scale = Real::from(dashu_int::IBig::ONE << bits);
            checked(function(argument.divide(&scale)?.to_f64()) + function(2.0) * bits as f64, &[], false)
        }
        (float, _) => float.and_then(|x| checked(function(x), &[x], false)),
    }
}

fn unit_in_last_place(x: f64) -> f64 {
    match x.abs() {
        magnitude if !magnitude.is_finite() => magnitude,
        f64::MAX => f64::MAX - f64::MAX.next_down(),
        magnitude => magnitude.next_up() - magnitude,
    }
}

/// Python's gamma function is the Lanczos approximation with this `g` and 13 terms, and its last digits show it.
const LANCZOS_G: f64 = 6.024_680_040_776_73;

/// The numerator's and the denominator's coefficient for each power, lowest first.
const LANCZOS_TERMS: [(f64, f64); 13] = [
    (23_531_376_880.410_76, 0.0),
    (42_919_803_642.649_1, 39_916_800.0),
    (35_711_959_237.355_67, 120_543_840.0),
    (17_921_034_426.037_21, 150_917_976.0),
    (6_039_542_586.352_028, 105_258_076.0),
    (1_439_720_407.311_721_6, 45_995_730.0),
    (248_874_557.862_054_17, 13_339_535.0),
    (31_426_415.585_400_194, 2_637_558.0),
    (2_876_370.628_935_372_5, 357_423.0),
    (186_056.265_395_223_48, 32_670.0),
    (8_071.672_002_365_816, 1_925.0),
    (210.824_277_751_579_36, 66.0),
    (2.506_628_274_631_000_2, 1.0),
];

fn lanczos_sum(x: f64) -> f64 {
    let (numerator, denominator) = if x < 5.0 {
        LANCZOS_TERMS.iter().rfold((0.0, 0.0), |(above, below), (a, b)| (above * x + a, below * x + b))
    } else {
        LANCZOS_TERMS.iter().fold((0.0, 0.0), |(above, below), (a, b)| (above / x + a, below / x + b))
    };
    numerator / denominator
}

/// The sine of `PI * x`, reduced before it is multiplied.
fn sine_of_half_turns(x: f64) -> f64 {
    let turns = x.abs() % 2.0;
    let sine = match (2.0 * turns).round() as u8 {
        0 => (PI * turns).sin(),
        1 => (PI * (turns - 0.5)).cos(),
        2 => (PI * (1.0 - turns)).sin(),
        3 => -(PI * (turns - 1.5)).cos(),
        _ => (PI * (turns - 2.0)).sin(),
    };
    x.signum() * sine
}

fn gamma(x: f64) -> f64 {
    let (magnitude, is_whole) = (x.abs(), x == x.floor());
    match x {
        ..=0.0 if is_whole => return f64::NAN,
        1.0..=23.0 if is_whole => return (1..x as u8).map(f64::from).product(),
        _ if magnitude < 1e-20 => return 1.0 / x,
        _ if x > 200.0 => return f64::INFINITY,
        _ if x < -200.0 => return 0.0 / sine_of_half_turns(x),
        _ => {}
    }
    let offset = LANCZOS_G - 0.5;
    let base = magnitude + offset;
    let rounding = if magnitude > offset { base - magnitude - offset } else { base - offset - magnitude };
    let correction = rounding * LANCZOS_G / base;
    // A large power is applied in two halves, so that it does not overflow on its own.
    let (first, second) = if magnitude < 140.0 {
        (base.powf(magnitude - 0.5), 1.0)
    } else {
        (base.powf(magnitude / 2.0 - 0.25), base.powf(magnitude / 2.0 - 0.25))
    };
    if x < 0.0 {
        let estimate = -PI / sine_of_half_turns(magnitude) / magnitude * base.exp() / lanczos_sum(magnitude);
        (estimate - correction * estimate) / first / second
    } else {
        let estimate = lanczos_sum(magnitude) / base.exp();
        (estimate + correction * estimate) * first * second
    }
}

fn log_gamma(x: f64) -> f64 {
    let magnitude = x.abs();
    match x {
        _ if !x.is_finite() => return magnitude,
        1.0 | 2.0 => return 0.0,
        ..=0.0 if x == x.floor() => return f64::NAN,
        _ if magnitude < 1e-20 => return -magnitude.ln(),
        _ => {}
    }
    let positive =
        lanczos_sum(magnitude).ln() - LANCZOS_G + (magnitude - 0.5) * ((magnitude + LANCZOS_G - 0.5).ln() - 1.0);
    if x < 0.0 { PI.ln() - sine_of_half_turns(magnitude).abs().ln() - magnitude.ln() - positive } else { positive }
}
