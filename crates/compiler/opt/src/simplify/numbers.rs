//! Arithmetic on constants, with exactly the results that the engines give.

use dragoman_ir::{Binary, Const, Type, Unary};

const INT_BITS: u32 = 61;

fn width(ty: Type) -> u32 {
    if ty == Type::I32 { i32::BITS } else { INT_BITS }
}

fn wrap(number: i128, ty: Type) -> i64 {
    let unused = i128::BITS - width(ty);
    (number << unused >> unused) as i64
}

pub fn unary(operator: Unary, operand: Const, ty: Type) -> Option<Const> {
    Some(match operand {
        Const::Bool(truth) => Const::Bool(!truth),
        Const::Int(number) if operator == Unary::BitLength => Const::Int((i64::BITS - number.leading_zeros()).into()),
        Const::Int(number) => Const::Int(wrap(-i128::from(number), ty)),
        Const::Float(bits) => Const::float(match (operator, f64::from_bits(bits)) {
            (Unary::Not | Unary::BitLength, _) => return None,
            (Unary::Neg, number) => -number,
            (Unary::Abs, number) => number.abs(),
            (Unary::Sqrt, number) => number.sqrt(),
            (Unary::Floor, number) => number.floor(),
            (Unary::Ceil, number) => number.ceil(),
            (Unary::Trunc, number) => number.trunc(),
            (Unary::Round, number) => number.round_ties_even(),
        }),
        _ => return None,
    })
}

pub fn convert(number: Const, ty: Type) -> Option<Const> {
    Some(match (number, ty) {
        (Const::Int(number), Type::Float) => Const::float(number as f64),
        (Const::Int(number), _) => Const::Int(wrap(number.into(), ty)),
        (Const::Float(bits), _) => Const::Int(wrap((f64::from_bits(bits) as i64).into(), ty)),
        _ => return None,
    })
}

/// `ty` is the type of the operands.
pub fn binary(operator: Binary, left: Const, right: Const, ty: Type) -> Option<Const> {
    match (left, right) {
        (Const::Int(a), Const::Int(b)) => integers(operator, a.into(), b.into(), ty),
        (Const::Float(a), Const::Float(b)) => floats(operator, f64::from_bits(a), f64::from_bits(b)),
        (Const::Bool(a), Const::Bool(b)) => match integers(operator, a.into(), b.into(), Type::Int)? {
            Const::Int(bit) => Some(Const::Bool(bit == 1)),
            truth => Some(truth),
        },
        _ => None,
    }
}

fn integers(operator: Binary, a: i128, b: i128, ty: Type) -> Option<Const> {
    let number = |exact: i128| Const::Int(wrap(exact, ty));
    let overflows = |exact: i128| Const::Bool(exact != wrap(exact, ty).into());
    let shift = u32::try_from(b).ok().filter(|&shift| shift < width(ty));
    Some(match operator {
        Binary::Add => number(a + b),
        Binary::Sub => number(a - b),
        Binary::Mul => number(a * b),
        Binary::Div => number(a.checked_div(b)?),
        Binary::Rem => number(a.checked_rem(b)?),
        Binary::And => number(a & b),
        Binary::Or => number(a | b),
        Binary::Xor => number(a ^ b),
        Binary::Shl => number(a << shift?),
        Binary::Shr => number(a >> shift?),
        Binary::Eq => Const::Bool(a == b),
        Binary::Lt => Const::Bool(a < b),
        Binary::Le => Const::Bool(a <= b),
        Binary::Below => Const::Bool((a as u128) < (b as u128)),
        Binary::AddOverflows => overflows(a + b),
        Binary::SubOverflows => overflows(a - b),
        Binary::MulOverflows => overflows(a * b),
    })
}

fn floats(operator: Binary, a: f64, b: f64) -> Option<Const> {
    Some(match operator {
        Binary::Add => Const::float(a + b),
        Binary::Sub => Const::float(a - b),
        Binary::Mul => Const::float(a * b),
        Binary::Div => Const::float(a / b),
        Binary::Eq => Const::Bool(a == b),
        Binary::Lt => Const::Bool(a < b),
        Binary::Le => Const::Bool(a <= b),
        _ => return None,
    })
}

/// For a power of two, multiplying by this rounds exactly as dividing does.
pub fn exact_reciprocal(divisor: f64) -> Option<f64> {
    let has_no_fraction_bits = divisor.to_bits() << (64 - (f64::MANTISSA_DIGITS - 1)) == 0;
    Some(1.0 / divisor).filter(|reciprocal| has_no_fraction_bits && divisor.is_normal() && reciprocal.is_normal())
}
